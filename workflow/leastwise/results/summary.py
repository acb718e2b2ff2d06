"""Every figure that a report states."""

import math
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

from leastwise.results.checks import Change, Finding, InfluentialRow, Test
from leastwise.results.descent import Convergence
from leastwise.results.effects import Contrast, Effect, Importance, JointContrast, Mean, Pair, Story
from leastwise.results.names import Spelling

FORMAT = 1
# A private report shows nothing that rests on fewer rows.
FEWEST_PRIVATE = 5


@dataclass(frozen=True)
class RowCounts:
    read: int
    used: int
    dropped: int


@dataclass(frozen=True)
class Coefficient:
    term: str
    estimate: float
    std_error: float | None
    t: float | None
    df: float | None
    p: float | None
    ci_low: float | None
    ci_high: float | None
    std_errors: dict[str, float | None]
    routes: dict[str, float | None]
    # Each route's distance from the estimate, in classical errors.
    route_gaps: dict[str, float | None]
    depends_on_errors: bool
    column_centre: float
    column_spread: float
    # Two fits' coefficients mean the same if they share their basis, once each is multiplied by its unit.
    basis: str
    unit: float


@dataclass(frozen=True, kw_only=True)
class Quality:
    r_squared: float | None = None
    within_r_squared: float | None = None
    adj_r_squared: float | None = None
    centred: bool
    sigma: float | None = None
    typical_residual: float
    df_residual: int
    f_statistic: float | None = None
    f_p: float | None = None
    log_likelihood: float
    aic: float
    bic: float
    loo_rmse: float | None = None
    condition_number: float
    has_noise: bool
    # False when the table is so tall that the solvers were given its compressed rows.
    from_rows: bool
    # Only with a family. The log loss is that of rows held out.
    deviance: float | None = None
    deviance_explained: float | None = None
    log_loss: float | None = None
    auc: float | None = None


@dataclass(frozen=True)
class Agreement:
    gap_in_std_errors: float | None
    digits: float | None
    agrees: bool


@dataclass(frozen=True)
class ByHand:
    """The textbook sums, for a line with one predictor."""

    mean_x: float
    mean_y: float
    products: float
    squares: float
    slope: float
    intercept: float


@dataclass(frozen=True)
class JointTest:
    statistic: float | None
    df: int
    p: float | None
    sum_of_squares: float


@dataclass(frozen=True)
class NumberColumn:
    """`kind` is numbers, years or dates. Dates are days since 1970."""

    name: str
    kind: str
    mean: float
    sd: float | None
    min: float | None
    max: float | None


@dataclass(frozen=True)
class CategoryColumn:
    name: str
    levels: int
    # The rows of each of the commonest levels.
    commonest: dict[str, int]
    kind: str = "labels"


@dataclass(frozen=True)
class PaperTerm:
    estimate: float | None
    std_error: float | None
    p: float | None


@dataclass(frozen=True)
class PaperColumn:
    """One formula on its own rows. R² is about the mean, whether or not there is an intercept."""

    name: str
    response: str
    rows: int
    r_squared: float | None
    std_errors: str
    clusters: list[str]
    absorbed: list[str]
    within_r_squared: float | None
    references: dict[str, str]
    terms: dict[str, PaperTerm]


@dataclass(frozen=True)
class Rival:
    """One formula on the rows that all can use."""

    name: str
    formula: str
    rows: int
    adj_r_squared: float | None
    aic: float | None
    loo_rmse: float | None
    log_loss: float | None
    loo_change: float | None
    verdict: str
    # For the one that predicts best: whether it is `clear` of all the others, or only `ahead`.
    lead: str | None = None


@dataclass(frozen=True)
class PredictedRow:
    """In the response's own units."""

    row: int
    cells: list[str]
    prediction: float | None
    mean_low: float | None
    mean_high: float | None
    low: float | None
    high: float | None
    note: str


@dataclass(frozen=True)
class Score:
    """In the response's own units. `bias` is the mean of prediction less actual value."""

    rows: int
    typical_miss: float
    bias: float
    covered: float | None


@dataclass(frozen=True)
class Predictions:
    file: str
    rows: int
    flagged: int
    extrapolated: int
    impossible: int
    negative: int
    # What the predictions are of, and whether its logarithm was fitted.
    response: str
    is_logged: bool
    # The predictors along which the spread varies, with None for the fitted values.
    spread_along: list[str | None]
    score: Score | None
    # The names of each row's cells. The first rows are shown, and the flagged ones.
    columns: list[str]
    shown: list[PredictedRow]


@dataclass(frozen=True)
class Source:
    name: str
    sha256: str | None


@dataclass(frozen=True)
class Summary:
    format: int
    response: str
    family: str
    offsets: list[str]
    # What gives the response away, where some terms have no finite estimate.
    separation: list[str] | None
    rows: RowCounts
    std_errors: str
    confidence: float
    hac_lags: int | None
    clusters: int | None
    # The absorbed columns, with their numbers of levels.
    absorbed: dict[str, int]
    is_weighted: bool
    is_private: bool
    # With `by`, its column and this report's level.
    group: tuple[str, str] | None
    terms: list[Coefficient]
    aliased: list[str]
    references: dict[str, str]
    fit: Quality
    effects: list[Effect]
    means: list[Mean]
    pairs: list[Pair]
    contrasts: list[Contrast | JointContrast]
    importance: list[Importance]
    story: Story
    routes: dict[str, Agreement]
    by_hand: ByHand | None
    descent: Convergence
    joint_tests: dict[str, JointTest]
    columns: list[NumberColumn | CategoryColumn]
    paper: list[PaperColumn]
    comparisons: list[Rival]
    predictions: Predictions | None
    tests: dict[str, Test]
    gvif: dict[str, float]
    influential_rows: list[InfluentialRow]
    checks: dict[str, Finding]
    # A conclusion that hangs on the choice of errors.
    hinge: Change | None
    notes: list[str]
    # What each name above is made of, the levels as readers expect them, and the file's own labels.
    spellings: dict[str, Spelling]
    level_orders: dict[str, list[str]]
    stored_labels: dict[str, str]
    data: Source
    versions: dict[str, str]


def plain[Value](value: Value) -> Value:
    """The same with Python's own numbers and lists, and None for every number that does not exist."""
    own: Any = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(own, float):
        own = own if math.isfinite(own) else None
    elif isinstance(own, dict):
        own = {key: plain(item) for key, item in own.items()}
    elif isinstance(own, list | tuple):
        own = [plain(item) for item in own]
    elif is_dataclass(own) and not isinstance(own, type):
        own = replace(own, **{each.name: plain(getattr(own, each.name)) for each in fields(own)})
    result: Value = own
    return result
