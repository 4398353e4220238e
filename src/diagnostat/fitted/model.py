"""The fitted models of a study, ready for new patients."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from diagnostat.equation.effects import Explanation, explain_rows
from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError, require_choice
from diagnostat.models.training import Model
from diagnostat.tables.new_rows import NewRows, read_new_rows
from diagnostat.tables.outcome import Outcome
from diagnostat.tables.reading import TableLike
from diagnostat.tables.source import Marks
from diagnostat.tables.typing.variables import Variable

_ROWS_AT_ONCE = 20_000  # so that a long table's design matrix is never whole in memory
_FAR = 0.25  # of a variable's training range, beyond either end of it


@dataclass(frozen=True, repr=False)
class DiagnosticModel:
    """Every method takes a frame or a file, matches columns by name, and imputes blanks.

    `model` names one of `models`; by default it is the recommended one.
    """

    outcome: Outcome
    variables: tuple[Variable, ...]
    models: dict[str, Model]
    thresholds: dict[str, float]  # a risk at or above it is called positive
    recommended: str
    readable: str  # the recommended model, or else the best choice that is one equation
    ranges: np.ndarray  # (n_variables, 2), of the training rows, rounded outward
    prevalence: float | None  # the population's, if risks were shifted to it
    marks: Marks  # how the training table was told to read marks such as 999 and <0.5

    @property
    def classes_(self) -> np.ndarray:
        return np.array([self.outcome.non_event, self.outcome.event], dtype=object)

    def predict_proba(self, table: TableLike, model: str | None = None) -> np.ndarray:
        """(n_rows, 2), in the order of `classes_`: the second column is the risk."""
        log_odds = self.scores(self.read(table).values, model)
        return np.column_stack([expit(-log_odds), expit(log_odds)])

    def predict(self, table: TableLike, model: str | None = None) -> np.ndarray:
        """The outcome's labels, at the model's threshold."""
        return self.labels(self.predict_proba(table, model)[:, 1], model)

    def explain(self, table: TableLike, model: str | None = None) -> Explanation:
        """Each row's log odds, as a baseline plus a contribution from each variable."""
        return explain_rows(self.equation(model), self.read(table).values)

    def equation(self, model: str | None = None) -> Equation:
        chosen = self.models[name := self.resolve(model)]
        if not isinstance(chosen, Equation):
            raise DataError(
                f"The model {name!r} is not one equation, so it cannot be explained term by term. "
                f"Use --model {self.readable} (model= in Python)."
            )
        return chosen

    def resolve(self, model: str | None) -> str:
        name = self.recommended if model in (None, "recommended") else str(model)
        require_choice("model", name, self.models)
        return name

    def scores(self, values: np.ndarray, model: str | None = None) -> np.ndarray:
        """From cells as `encode` gives them."""
        chosen = self.models[self.resolve(model)]
        starts = range(0, max(len(values), 1), _ROWS_AT_ONCE)
        return np.concatenate([chosen.scores(values[k : k + _ROWS_AT_ONCE]) for k in starts])

    def labels(self, risks: np.ndarray, model: str | None = None) -> np.ndarray:
        return self.classes_[(risks >= self.thresholds[self.resolve(model)]).astype(int)]

    def used(self, model: str | None = None) -> list[int]:
        """The positions of the variables that a model's risks depend on."""
        chosen = self.models[self.resolve(model)]
        return chosen.used if isinstance(chosen, Equation) else list(range(len(self.variables)))

    def read(
        self, table: TableLike, only: list[int] | None = None, outcome: Outcome | None = None
    ) -> NewRows:
        """New rows by the training table's types. Variables outside `only` are left blank."""
        if only is None:
            return read_new_rows(table, self.variables, outcome, self.marks)
        new = read_new_rows(table, [self.variables[j] for j in only], outcome, self.marks)
        values = np.full((len(new.values), len(self.variables)), np.nan, order="F")
        values[:, only] = new.values
        return replace(new, values=values)

    @property
    def plausible(self) -> np.ndarray:
        """(n_variables, 2): past these limits, a value suggests a wrong unit or a slip."""
        return self.ranges + _FAR * np.diff(self.ranges) * [-1, 1]

    def far_outside(self, values: np.ndarray) -> np.ndarray:
        return (values < self.plausible[:, 0]) | (values > self.plausible[:, 1])

    def __repr__(self) -> str:
        return (
            f"Risk of {self.outcome.name} = {self.outcome.event} from {len(self.variables)} "
            f"variables. Recommended: {self.recommended}. Models: {', '.join(self.models)}."
        )


def rounded_ranges(values: np.ndarray) -> np.ndarray:
    """Each column's range, widened to round numbers so that it is no patient's own value."""
    low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    digits = 1 - np.floor(np.log10(np.where(high > low, high - low, 1.0) / 2)).astype(int)
    ends = np.floor(low * 10.0**digits) / 10.0**digits, np.ceil(high * 10.0**digits) / 10.0**digits
    return np.array([[float(f"{end:.15g}") for end in pair] for pair in zip(*ends, strict=True)])
