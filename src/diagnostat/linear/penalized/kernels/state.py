"""What the solver's kernels pass to each other.

A *column* is one of the shared matrix `z`. A *direction* is a linear combination of a group's
columns, standardised on one fit's training rows. It has `width` *coordinates*, side by side: one,
or one for each contrast between several classes. A *score* is minus the loss's gradient.
"""

from collections.abc import Callable

from diagnostat.linear.penalized.kernels.blas import Blas
from diagnostat.linear.penalized.kernels.extension import Indices, Matrix, Vector
from diagnostat.linear.penalized.kernels.structs import Struct, sized

# How a penalty measures a group: by its Euclidean norm, or column by column under an outer curve.
NORM, COMPOSITE, BRIDGE = range(3)
SOLVED, SATURATED, STEP_LIMIT, NEEDS_ROOM = range(4)
PANEL_ROWS = 264  # rows per BLAS call; not a power of two, which would collide in the cache


class Shape(Struct):
    """A slope of `level` up to `onset * level`, which falls linearly to 0 at `knee * level`."""

    kind: int
    onset: float
    knee: float
    gamma: float
    sparse_share: float  # alpha
    ridge_share: float  # (1 - alpha) / c
    levels_off: bool  # if so, separated classes drive coefficients to infinity


class StandardBasis(Struct):
    """Direction k is `sum_j loading[offset[k] + j] * (z - centre)[first[k] + j]`."""

    z: Matrix  # (n_columns, n_rows), sorted by group and shared by all folds
    weight: Vector  # (n_rows,), summing to 1; 0 for a held-out row
    bounds: Indices  # (n_groups + 1,), each group's first column
    orthonormal: Indices  # (n_groups,), 1 for a group of several columns to be made so
    blas: Blas
    add_orthonormal: Callable[["StandardBasis", int, int, int], int]
    centre: Vector = sized("n_columns")
    scale: Vector = sized("n_columns")  # one over the standard deviation, or 0 if constant
    start: Indices = sized("n_bounds")  # each group's first direction
    first: Indices = sized("n_columns")
    offset: Indices = sized("n_offsets")
    loading: Vector = sized("n_loadings")
    scratch: Matrix = sized("scratch_rows", "scratch_columns")


class RowState(Struct):
    y: Vector
    index: Matrix = sized("width", "n_rows")  # the linear predictor, without the intercept
    residual: Matrix = sized("width", "n_rows")  # times the weight
    screened: Matrix = sized("width", "n_rows")  # the residual that the groups' bounds refer to
    loss: Vector = sized("n_rows")
    moved: Vector = sized("n_rows")  # see wide.py
    last_moved: Vector = sized("n_rows")
    roots: Matrix = sized("n_roots", "n_rows")  # first, the root of each row's curvature in `gram`
    offset: Vector = sized("width")  # what centring the columns adds to the index
    total: Vector = sized("width")  # of the residuals
    intercept: Vector = sized("n_intercepts")
    trial_intercept: Vector = sized("n_intercepts")  # where the loss was last evaluated
    intercept_score: Vector = sized("n_intercepts")
    intercept_inverse: Matrix = sized("n_intercepts", "n_intercepts")  # of their Hessian
    intercept_hessian: Matrix = sized("n_intercepts", "n_intercepts")  # scratch


class Groups(Struct):
    given: Vector  # (n_groups,), the weights; NaN for the default
    weight: Vector = sized("n_groups")  # on lambda; 0 is unpenalised
    working: Indices = sized("n_groups")  # 1 if in the working set
    norm: Vector = sized("n_groups")  # outside the working set: a bound on the scores' norm
    peak: Vector = sized("n_groups")  # and one on a single direction's
    entry: Vector = sized("n_groups")  # the lambda at which the group would enter
    score: Vector = sized("n_coordinates")  # as last screened
    by_column: Matrix = sized("width", "n_columns")  # coefficients
    products: Matrix = sized("width", "n_columns")  # with the residuals
    columns: Indices = sized("n_columns")  # those of the working groups
    nonzero: Indices = sized("n_columns")  # scratch


class Working(Struct):
    """The groups that may be non-zero, packed side by side."""

    group: Indices = sized("capacity")  # by slot
    start: Indices = sized("n_starts")  # by slot, with one more for the end
    weight: Vector = sized("capacity")  # by slot
    direction: Indices = sized("capacity")  # one for every `width` coordinates
    curvature: Vector = sized("capacity")  # at a block's start: its largest eigenvalue in `gram`
    coef: Vector = sized("capacity")
    score: Vector = sized("capacity")  # at `coef`
    trend: Vector = sized("capacity")  # how `coef` moved at the last lambda
    trial: Vector = sized("capacity")
    trial_score: Vector = sized("capacity")  # at `trial`, by the quadratic model
    cross: Matrix = sized("n_intercepts", "capacity")  # the Hessian's rows for the intercepts
    mean: Matrix = sized("n_intercepts", "capacity")  # how far they fall as a coordinate rises
    active: Indices = sized("capacity")  # this and the next three are for any routine's use
    step: Vector = sized("capacity")
    moved: Vector = sized("capacity")
    pull: Vector = sized("capacity")
    # The Hessian, with the intercepts profiled out. Only what `in_gram` covers is set.
    gram: Matrix = sized("capacity", "capacity", is_scratch=True)
    factor: Matrix = sized("capacity", "capacity", is_scratch=True)
    root: Matrix  # (capacity, n_rows), in the memory of `factor`; see wide.py
    panel: Matrix = sized("capacity", PANEL_ROWS, is_scratch=True)


class Log(Struct):
    """One entry per lambda. Coefficients are those of `z`, in compressed rows."""

    lambdas: Vector
    held_out_loss: Vector = sized("count")
    loss: Vector = sized("count")
    penalty: Vector = sized("count")  # for the bridge
    size: Indices = sized("count")  # non-zero coordinates
    intercept: Matrix = sized("count", "n_intercepts")
    start: Indices = sized("n_starts")
    column: Indices = sized("room")
    value: Matrix = sized("room", "width")


class Events(Struct):
    """The terms of a partial likelihood. Rows run from the latest time, events last in a tie."""

    weight: Vector  # (n_rows,)
    tie_end: Indices  # (n_rows,), one past the last event tied with this row's; 0 if it has none
    efron: bool  # or Breslow's method, which takes none of a tie out of its risk set
    status: Vector = sized("n_rows")  # the weight of a row with an event
    first: Indices = sized("n_events")  # the first row of the events tied with this one
    end: Indices = sized("n_events")  # one past the last
    share: Vector = sized("n_events")  # their mean weight
    fraction: Vector = sized("n_events")  # how much of them is taken out of the risk set
    total: float  # of `share`
    null_loss: float  # with no predictors. This and the next lack `log_total`
    least_loss: float  # with perfect ones, which leave only the tied events at risk


class RiskSums(Struct):
    training: Events
    everyone: Events  # with the held-out rows
    log_total: float  # of the training weights, before they were scaled to sum to 1
    saturated_loss: float
    risk: Vector = sized("n_rows")  # the exponential of the index
    cumulative: Vector = sized("n_sums")  # weighted risk before each row
    hazard: Vector = sized("n_sums")  # cumulative, at each row's time
    at_risk: Vector = sized("n_rows")  # by event
    gram_risk: Vector = sized("n_rows")  # weighted risk, as in `gram`
    gram_inverse: Vector = sized("n_rows")  # one over its sum up to each row
    tie_root: Vector = sized("n_rows")  # at the last row of tied events: the root of their term
    starts_tie: Indices = sized("n_rows")
    ones: Vector = sized(PANEL_ROWS)


class Rivals(Struct):
    """What Fine and Gray's model adds to `RiskSums`: the rows with a competing event."""

    followed: Vector  # (n_rows,), the chance of being uncensored just before each row's time
    training: Vector  # (n_rows,), such a row's weight over that chance; 0 for any other row
    everyone: Vector  # with the held-out rows
    earlier: Vector = sized("n_sums")  # the sum of those times the risk, from each row onward
    expected: Vector = sized("n_rows")  # events, times the row's weight
    gram_risk: Vector = sized("n_rows")  # `training` times the risk, as in `gram`


class Grades(Struct):
    """Rows are in order of grade. Each meets two cuts at most: an even one and an odd one."""

    bounds: Indices  # (n_grades + 1,), each grade's first row
    share: Vector  # (n_grades,), of the training weight
    above: Matrix  # (2, n_rows), 1 if the row is above its even, or its odd, cut
    loss: Matrix = sized(2, "n_rows")
    residual: Matrix = sized(2, "n_rows")


class ClassRisks(Struct):
    contrasts: Matrix  # (n_classes, width), with orthonormal columns that sum to 0
    risk: Matrix = sized("n_classes", "n_rows")
    gram_risk: Matrix = sized("n_classes", "n_rows")  # as in `gram`
    scratch: Matrix = sized(2, "n_rows")


class PathFit(Struct):
    shape: Shape
    basis: StandardBasis
    rows: RowState
    groups: Groups
    working: Working
    log: Log
    held_out: Indices  # row numbers
    held_out_total: float
    held_out_weight: Vector  # on the scale of the training weights

    # What the family gives. Each is compiled only for a fit that uses it.
    fill_residuals: Callable[["PathFit", int, int], float]  # for a run of rows; returns their loss
    renew_roots: Callable[["PathFit"], None]  # sets `roots`, `intercept_inverse` and `curvature`
    add_gram: Callable[["PathFit"], None]  # adds new coordinates to `gram` and `cross`
    held_out_loss: Callable[["PathFit"], float]  # summed with `held_out_weight`
    risk_sets: RiskSums
    rivals: Rivals
    grades: Grades
    classes: ClassRisks
    width: int
    is_quadratic: bool
    needs_all_rows: bool  # at once, as each row's loss depends on the others
    worst_loss: float  # the most that a held-out row counts for
    saturated_loss: float

    # Compiled on its own, as Numba would optimise it again within each routine that leads to it.
    minimise_model: Callable[["PathFit", float, float, bool], None]
    jump_from_zero: Callable[["PathFit", float], bool]  # for the bridge
    extend_root: Callable[["PathFit"], None]  # see wide.py
    add_momentum: Callable[["PathFit", float], None]
    root_from: int  # the size from which to use it; 0 for never
    uses_root: bool
    admit_all_from: int  # the size at which screening stops paying
    slack: float  # a share of lambda that is also close enough to stationary
    lambda_max: float
    done: int  # lambdas solved; -1 before the unpenalised fit
    slots: int  # working groups
    size: int  # working coordinates
    columns: int  # working columns
    in_gram: int  # working coordinates that `gram` covers
    age: int  # steps since `gram` was formed
    waste: float  # of those, roughly how many a new one would have saved
    sweeps: int  # in the last step
    damping: float  # added to the diagonal of `gram`
    curvature: float  # of the loss, along a typical direction
    loss: float
