"""The methods, and the options of an analysis."""

from dataclasses import dataclass

from diagnostat.errors import DataError

SAME_AS_LMG = ("lmg", "shapley", "dominance", "hierarchical")
AVERAGED = (*SAME_AS_LMG, "information")  # means over orders of entry, so they can be sampled
FROM_COEFFICIENTS = ("betasq", "pratt", "car", "relative_weights")
SIMPLE = ("first", "last", *FROM_COEFFICIENTS)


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
