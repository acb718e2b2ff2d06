"""The predictions whole. The summary holds only those that a report shows."""

from dataclasses import dataclass
from typing import Any

from leastwise.results.plots import Forecast
from leastwise.results.summary import Predictions


@dataclass(frozen=True)
class Predicted:
    # A pyarrow table, with a row for each row to predict.
    table: Any
    summary: Predictions
    forecast: Forecast | None
    notes: list[str]
