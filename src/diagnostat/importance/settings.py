"""The methods, and the options of an analysis."""

from dataclasses import dataclass
from numbers import Integral, Real

from diagnostat.errors import DataError, option, require_choice, require_share
from diagnostat.messages import Note

SAME_AS_LMG = ("lmg", "shapley", "dominance", "hierarchical")
AVERAGED = (*SAME_AS_LMG, "information")  # means over orders of entry, so they can be sampled
FROM_COEFFICIENTS = ("betasq", "pratt", "car", "relative_weights")
SIMPLE = ("first", "last", *FROM_COEFFICIENTS)
METHODS = (*AVERAGED, "pmvd", "criticality", *SIMPLE)
CRITERIA = ("aic", "bic", "cp", "adjusted_r2")
PSEUDO_R2_NAMES = ("mcfadden", "cox_snell", "nagelkerke", "estrella")
MIN_BOOTSTRAP, MAX_BOOTSTRAP = 20, 100_000


@dataclass(frozen=True)
class ImportanceSettings:
    """See `relative_importance`. Costs are estimated seconds of one core."""

    method: str = "lmg"
    r2: str | None = None
    compare: tuple[str, ...] = ()
    bootstrap: int | str | None = None
    level: float = 0.95
    exact: bool | None = None
    tolerance: float = 0.001
    budget: float = 20.0
    limit: float = 1800.0  # a step that needs more than this and the budget is refused
    ridge: float | str | None = None
    criterion: str = "aic"
    quick: bool = False  # a small problem's intervals come from `resampling.side_by_side`

    def __post_init__(self) -> None:
        require_choice(Note("method"), self.method, METHODS)
        require_choice(option("criterion"), self.criterion, CRITERIA)
        if self.r2 is not None:
            require_choice(Note("pseudo-R²"), self.r2, PSEUDO_R2_NAMES)
        for measure in self.compare:
            require_choice(Note("simple measure"), measure, SIMPLE)
        require_share("level", self.level or 0)
        require_share("tolerance", self.tolerance or 0)
        if not _is_positive(self.budget):
            raise DataError("`budget` is {value!r}. Give a number of seconds.", value=self.budget)
        if self.ridge not in (None, 0, "cv") and not _is_positive(self.ridge):
            raise DataError("`ridge` is {value!r}. Give 0, a penalty, or cv.", value=self.ridge)
        if self.bootstrap not in (None, 0, "auto") and not (
            isinstance(self.bootstrap, Integral)
            and MIN_BOOTSTRAP <= int(self.bootstrap) <= MAX_BOOTSTRAP
        ):
            raise DataError(
                "`bootstrap` is {value!r}. Give 0, auto, or from {least} to {most:,} samples.",
                value=self.bootstrap, least=MIN_BOOTSTRAP, most=MAX_BOOTSTRAP,
            )  # fmt: skip
        if self.exact not in (None, True, False):
            raise DataError("`exact` is {value!r}. Give True, False or None.", value=self.exact)
        if self.exact is False and self.method not in AVERAGED:
            raise DataError(
                "{method!r} cannot be sampled. Use 'lmg', or the exact method.", method=self.method
            )
        if self.method == "criticality" and self.bootstrap == 0:
            raise DataError("Criticality is counted over bootstrap samples. Give some, not 0.")
        if self.method == "information" and self.r2 not in (None, "cox_snell"):
            raise DataError("The information measure always rests on Cox-Snell's R². Drop `r2`.")

    @classmethod
    def within(cls, seconds: float, method: str = "lmg") -> "ImportanceSettings":
        """Bounded work: no stage takes much more than `seconds` of one core.

        Shares are sampled, and then intervals dropped, as the table grows. If not even the
        roughest estimate fits, the analysis raises `DataError` at once. Up to 10 variables
        take a fraction of a second.
        """
        return cls(
            method, bootstrap="auto", tolerance=0.002, budget=seconds, limit=seconds, quick=True
        )

    def require_affordable(self, seconds: float, what: str, remedy: str) -> None:
        limit = max(self.limit, self.budget)
        if seconds > limit:
            raise DataError(
                "{what} would take about {seconds:,.0f} seconds of one core, past the limit of "
                "{limit:,g}. {remedy}",
                what=what, seconds=seconds, limit=limit, remedy=remedy,
            )  # fmt: skip


def _is_positive(value: object) -> bool:
    return isinstance(value, Real) and value is not True and 0 < float(value) < float("inf")
