"""The points and curves that the figures draw. Only these are ever thinned, and none is in summary.json."""

from dataclasses import dataclass

from leastwise.arrays import Array
from leastwise.results.descent import Outcome

type Line = tuple[Array, Array]


@dataclass(frozen=True)
class Points:
    x: Array
    y: Array
    rows: Array
    trend: Line | None = None


@dataclass(frozen=True)
class Series:
    """The fitted mean along a variable, for one level of another or for all rows."""

    level: str | None
    grid: Array
    mean: Array
    low: Array
    high: Array
    points: Points


@dataclass(frozen=True)
class Profile:
    """For a category, x is the place among `levels`. The counts include the levels that are not drawn."""

    variable: str
    series: list[Series]
    levels: list[str]
    level_count: int
    group: str | None
    group_count: int
    is_in_focus: bool


@dataclass(frozen=True)
class PartialResiduals:
    term: str
    points: Points
    line: Line


@dataclass(frozen=True)
class RowResiduals:
    against_fitted: Points
    spread: Points
    quantiles: Points
    # Normal quantiles, and the lowest and highest that chance gives at each.
    envelope: tuple[Array, Array, Array]


@dataclass(frozen=True)
class BinnedResiduals:
    """Means in bins of the fitted values, and how far chance alone would put each from the fit."""

    fitted: Array
    seen: Array
    margin: Array


@dataclass(frozen=True)
class ResidualPlots:
    # A line has the first, and a family the second.
    rows: RowResiduals | None
    binned: BinnedResiduals | None
    leverage: Points | None
    cook_contour: Line
    partial: list[PartialResiduals]
    time: str | None
    in_time: Points | None
    autocorrelations: list[float]
    chance_correlation: float


@dataclass(frozen=True)
class Plane:
    """Two coefficients. Each array has a row for each of them."""

    terms: list[str]
    centre: Array
    # The loss contour at one classical error. With the other coefficients at their best, it is an ellipse.
    contour: Array
    region: Array | None
    path: Array


@dataclass(frozen=True)
class Replay:
    outcome: Outcome
    loss: Line
    path: Array
    predicted: Array


@dataclass(frozen=True)
class Explorer:
    """`x` is the predictor of a line, or else the response, in the few rows that the replays predict."""

    shares: list[float]
    points: Line | None
    x: Array
    best: Array
    replays: list[Replay]


@dataclass(frozen=True)
class DescentPlots:
    loss: Line
    distances: dict[str, Array]
    plane: Plane | None
    race: list[Line]
    sweep: dict[str, Line]
    explorer: Explorer | None


@dataclass(frozen=True)
class Forecast:
    """The history, and the predictions after it, in the response's own units."""

    time: str
    history: Line
    times: Array
    prediction: Array
    low: Array
    high: Array
    actual: Array


@dataclass(frozen=True)
class Plots:
    shown_rows: int
    # The rows that a check names.
    marked: list[int]
    profiles: list[Profile]
    residuals: ResidualPlots | None
    descent: DescentPlots
    forecast: Forecast | None
