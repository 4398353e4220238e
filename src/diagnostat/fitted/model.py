"""The fitted models of a study, ready for new patients."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from diagnostat.equation.effects import Explanation
from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError, Question, ask, require_choice
from diagnostat.families.family import Family
from diagnostat.families.outcome import Outcome
from diagnostat.families.registry import family_of
from diagnostat.fitted.composite import Model, variables_used
from diagnostat.fitted.development import Development, Parent
from diagnostat.fitted.eligibility import (
    criteria_beforehand,
    eligibility,
    require_applicable,
    with_lifting,
)
from diagnostat.fitted.limits import Scale, outside, plausible_ranges
from diagnostat.fitted.matching.layouts import choose_layout
from diagnostat.fitted.matching.likeness import Wanted, wanted_outcome
from diagnostat.fitted.matching.questions import absent_questions, label_questions
from diagnostat.fitted.new_values import column_questions
from diagnostat.fitted.shap import explain_model, require_explainable
from diagnostat.fitted.sources import (
    Beyond,
    StoredSource,
    check_sources,
    recorded_names,
    with_given_columns,
)
from diagnostat.fitted.stored_units import discarded_questions, open_in_model_units
from diagnostat.messages import Note
from diagnostat.tables.answered import AnsweredTable, open_unanswered
from diagnostat.tables.answers import Answers
from diagnostat.tables.criteria import standing_criteria
from diagnostat.tables.expressions.entries import stored_definitions
from diagnostat.tables.expressions.tree import Expression, columns_in
from diagnostat.tables.labelling.names import Labels
from diagnostat.tables.labelling.settling import labels_for_model
from diagnostat.tables.new_rows import NewRows, read_if_possible, read_new_rows
from diagnostat.tables.reading import Table, TableLike
from diagnostat.tables.typing.cells import matching
from diagnostat.tables.typing.variables import Variable
from diagnostat.tables.unmatched import require_matched

_ROWS_AT_ONCE = 20_000  # so that a long table's design matrix is never whole in memory


@dataclass(frozen=True)
class NewPatients(NewRows):
    table: AnsweredTable
    beyond: Mapping[str, Beyond]  # by each column that the model uses, or derives one from
    empty: np.ndarray  # (n_rows,): every variable that it uses is blank
    unmet: Mapping[str, np.ndarray]  # by criterion of its study: the rows that do not meet it

    @property
    def refused(self) -> np.ndarray:
        """The rows that get no prediction."""
        wrong = (each.rows for each in self.beyond.values())
        return np.any([self.empty, self.table.is_hidden, *wrong], axis=0)


@dataclass(frozen=True, repr=False)
class DiagnosticModel:
    """Every method takes a frame or a file, matches columns by name, and imputes blanks.

    `model` names one of `models`; by default it is the recommended one. A row with an impossible
    value, or with none of the model's variables, gets NaN.
    """

    outcome: Outcome
    variables: tuple[Variable, ...]
    models: dict[str, Model]
    cutoffs: dict[str, dict[str, float]]  # by model, as `Family.cutoffs` gives them
    recommended: str
    readable: str  # the recommended model, or else the best choice that is one equation
    ranges: np.ndarray  # (n_variables, 2), as `Scale.span`
    limits: np.ndarray  # (n_variables, 2): a value beyond them is impossible
    centiles: np.ndarray  # (n_variables, 7), of the training rows
    prevalence: float | None  # the population's, if risks were shifted to it
    answers: dict[str, Any]  # how the training table's cells were read, as for 999 and <0.5
    targets: dict[str, float] = field(default_factory=dict)  # the user's, that set the threshold
    outcome_scale: Scale | None = None  # of a numeric outcome, or of the follow-up time
    cautions: tuple[str, ...] = ()  # to be shown with every prediction
    development: Development | None = None  # None if it was saved by 0.1.0
    parent: Parent | None = None
    # Columns for which `fill` or `recode` supplies a number, in a file that kept no conversions.
    unit_unknown: tuple[str, ...] = ()
    earlier_answers: tuple[dict[str, Any], ...] = ()  # of those it came from, the latest first
    sources: tuple[StoredSource, ...] = ()  # of the derived columns and the criteria in `answers`

    @property
    def origin(self) -> Note | None:
        """For an updated model, a sentence that says so, and from what."""
        if self.parent is None or self.development is None:
            return None
        return self.parent.note(self.development.rows)

    @property
    def labels(self) -> Labels:
        """The author's names for its columns and levels."""
        return Labels.of(self.answers)

    @cached_property
    def family(self) -> Family:
        return family_of(self.outcome)

    @property
    def thresholds(self) -> dict[str, float]:
        """By model: a risk at or above it is called positive."""
        return {n: each["threshold"] for n, each in self.cutoffs.items() if "threshold" in each}

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.family.strata_labels, dtype=object)

    def predict_proba(
        self, table: TableLike, model: str | None = None, **answers: Unpack[Answers]
    ) -> np.ndarray:
        """A column for each of `classes_`. With two, the second is the risk (by the horizon)."""
        if self.outcome.facts.is_amount:
            raise DataError("The outcome is a number, which has no probabilities. Use predict.")
        new = self.read(table, model, **answers)
        risks = self.family.response(self.scores(new.values, model)).reshape(len(new.values), -1)
        if not self.outcome.classes:
            risks = np.column_stack([1 - risks[:, 0], risks[:, 0]])
        return np.where(new.refused[:, None], np.nan, risks)

    def predict(
        self, table: TableLike, model: str | None = None, **answers: Unpack[Answers]
    ) -> np.ndarray:
        """The number, the likeliest class, or the outcome's label at the model's threshold."""
        return self.predicted(self.read(table, model, **answers), model)["predicted"]

    def predicted(self, new: NewPatients, model: str | None = None) -> dict[str, np.ndarray]:
        """The family's columns for these patients."""
        columns = self.family.predicted(
            self.scores(new.values, model), self.cutoffs[self.resolve(model)]
        )
        return {name: np.where(new.refused, np.nan, cells) for name, cells in columns.items()}

    def explain(
        self, table: TableLike, model: str | None = None, **answers: Unpack[Answers]
    ) -> Explanation:
        """Each row's score, as a baseline plus a contribution from each variable."""
        require_explainable(self.models[name := self.resolve(model)], name, self.readable)
        return self.explained(self.read(table, model, **answers), model)

    def explained(self, new: NewPatients, model: str | None = None) -> Explanation:
        """Of the first score: for survival the first horizon's, and for grades the first cut's."""
        if self.family.index_shape:
            raise DataError("Several diagnoses have no one score to explain. Leave out `explain`.")
        found = explain_model(self.models[self.resolve(model)], new.values, self.family)
        found.contributions[new.refused] = np.nan
        return found

    def equation(self, model: str | None = None) -> Equation:
        chosen = self.models[name := self.resolve(model)]
        if not isinstance(chosen, Equation):
            raise DataError(
                "The model {name!r} is not one equation, so it cannot be explained term by term. "
                "Give `model` {readable}.",
                name=name,
                readable=self.readable,
            )
        return chosen

    def resolve(self, model: str | None) -> str:
        name = self.recommended if model in (None, "recommended") else str(model)
        require_choice(Note("model"), name, self.models)
        return name

    def scores(self, values: np.ndarray, model: str | None = None) -> np.ndarray:
        """From cells as `encode` gives them."""
        chosen = self.models[self.resolve(model)]
        starts = range(0, max(len(values), 1), _ROWS_AT_ONCE)
        return np.concatenate([chosen.scores(values[k : k + _ROWS_AT_ONCE]) for k in starts])

    def used(self, model: str | None = None) -> list[int]:
        """The positions of the variables that a model's predictions depend on."""
        return variables_used(self.models[self.resolve(model)])

    def read(
        self,
        table: TableLike | Table,
        model: str | None = None,
        *,
        outcome: Outcome | None = None,
        used_only: bool = False,
        **answers: Unpack[Answers],
    ) -> NewPatients:
        """New rows by the training table's types, or questions if names, labels or units differ.

        A variable that the model does not use may be absent or unreadable. With `used_only`, no
        such variable is read.
        """
        used, names = self.used(model), [variable.name for variable in self.variables]
        scales = {name: self.scale(j) for j, name in enumerate(names)}
        if outcome and self.outcome_scale:
            scales[outcome.time or outcome.name] = self.outcome_scale
        scales = {e.variable.name: e.scale for e in self.sources if e.scale} | scales
        opened, behind, criteria = self._open(table, answers, used, outcome, scales)
        new = read_new_rows(opened, [self.variables[j] for j in used], outcome)
        values = np.full((len(new.values), len(names)), np.nan, order="F")
        values[:, used] = new.values
        present = set() if used_only else {*opened.names}
        others = [j for j in sorted({*range(len(names))} - {*used}) if names[j] in present]
        values[:, others] = read_if_possible(opened, [self.variables[j] for j in others])
        accepted = {opened.find(name) for name in opened.answers.get("accept", ())}
        judged = [j for j in used if opened.find(names[j]) not in accepted]
        wrong, said = check_sources(opened, [e for e in self.sources if e.variable.name in behind])
        ask(question for j in judged for question in self._questions(opened, j, values[:, j]))
        # Where other columns show that the patient is real, the model treats them as it was judged.
        telling = [*used, *others] if self._met_such_blanks(model) else used
        empty = np.isnan(values[:, telling]).all(axis=1)
        unmet, flagged = eligibility(opened, criteria)
        parts = vars(replace(new, values=values, notes=(*new.notes, *said, *flagged)))
        wrong = {names[j]: Beyond.of(values[:, j], self.limits[j]) for j in judged} | wrong
        return NewPatients(**parts, beyond=wrong, empty=empty & bool(used), unmet=unmet)

    def _open(
        self,
        table: TableLike | Table,
        answers: Mapping[str, Any],
        used: list[int],
        outcome: Outcome | None,
        scales: Mapping[str, Scale],
    ) -> tuple[AnsweredTable, set[str], list[Expression]]:
        """Also the sources that must be read, and the criteria that are only to be flagged.

        With an `outcome`, the model is being judged, and its criteria exclude rows.
        """
        wanted = self.wanted(used, outcome)
        known = {*self.known_names, *(each.name for each in wanted)}
        named, given = open_unanswered(table, answers, verbatim=True)
        kept = (self.answers, *self.earlier_answers)
        sought = {
            e.name: e for e in (*self.as_recorded(named, given, wanted, self.answers), *wanted)
        }
        named, stored = choose_layout(named, given, kept, [*sought.values()], known)
        outline = with_given_columns(named, given)
        if outcome:  # a name that the user typed for it is a slip, and no question
            outline.require(
                {outcome.name, outcome.time or ""} - {self.outcome.name, self.outcome.time, ""}
            )
        recorded, screened, flagged = self.as_recorded(named, given, wanted, stored), [], []
        if outcome:
            names = [name for each in standing_criteria(stored, given) for name in columns_in(each)]
            screened = self.as_recorded(named, given, [*map(Wanted, map(Variable, names))], stored)
        else:
            flagged = criteria_beforehand(stored, given, self.outcome)
            stored = {**stored, "where": []}
        sure = {each.name for each in (*recorded, *wanted)}
        extra = [each for each in screened if each.name not in sure]
        absent = absent_questions(outline, [*recorded, *extra], known)
        ask(each if each.columns[0] in sure else with_lifting(each) for each in absent)
        given |= labels_for_model(
            given, outline, self.labels, self.variables, self.outcome, outcome
        )
        needed = sure | {each.name for each in extra}
        opened, questions = open_in_model_units(
            named, given, stored, scales, needed, self.unit_unknown
        )
        self._require_conditions(opened)
        ask(questions if opened.is_hidden.all() else ())
        require_applicable(opened, screened, scales)
        derived = [each for each in wanted if each.name not in {e.name for e in recorded}]
        for group in (recorded, derived):
            ask(q for each in group if each.levels for q in label_questions(opened, each))
        ask(questions)
        return opened, needed - {each.name for each in wanted}, flagged

    @property
    def known_names(self) -> set[str]:
        variables = (*self.variables, *(each.variable for each in self.sources))
        return {self.outcome.name, *(each.name for each in variables)}

    def as_recorded(
        self,
        table: Table,
        given: Mapping[str, Any],
        wanted: list[Wanted],
        stored: Mapping[str, Any],
    ) -> list[Wanted]:
        """With each derived column's sources in its place, unless the table has only that."""
        own = {each.name: each for each in wanted}
        names = recorded_names(with_given_columns(table, given), own, stored_definitions(stored))
        sources = {each.variable.name: each.wanted for each in self.sources}
        known = sources | {
            name: each for name, each in own.items() if each.summary or name not in sources
        }
        return [known.get(name) or Wanted(Variable(name)) for name in names]

    def wanted(self, positions: list[int], outcome: Outcome | None = None) -> list[Wanted]:
        """These variables and the outcome, as another table's columns are compared with them."""
        built = self.development
        found = [
            Wanted(self.variables[j], self.centiles[j], built.summaries[j].counts if built else ())
            for j in positions
        ]
        centiles = self.outcome_scale.centiles if self.outcome_scale else None
        return [*found, *(wanted_outcome(outcome, centiles, built) if outcome else ())]

    def scale(self, position: int) -> Scale:
        return Scale(self.ranges[position], self.limits[position], self.centiles[position])

    def _questions(self, table: AnsweredTable, j: int, cells: np.ndarray) -> Iterator[Question]:
        name, blank = str(table.find(self.variables[j].name)), 0.0
        if self.development:
            blank = self.development.summaries[j].missing / self.development.rows
        yield from list(discarded_questions(table, name, self.centiles[j, 3], blank)) or (
            column_questions(self.variables[j], cells, *self.scale(j), table.unconverted.get(name))
        )

    def _require_conditions(self, table: AnsweredTable) -> None:
        """A few new patients need not have a level, but the model must know it."""
        levels = {table.find(each.name): each.levels for each in self.variables if each.levels}
        unknown = [
            each
            for each in table.unmatched
            if each.keyword == "fill"
            and each.column in levels
            and matching(each.label, levels[each.column]) is None
        ]
        require_matched(table, unknown)

    def _met_such_blanks(self, model: str | None) -> bool:
        """Whether a training patient may have had none of the model's variables."""
        chosen, known = self.models[self.resolve(model)], self.development
        if isinstance(chosen, Equation) and chosen.design.blank_terms:
            return True
        return known is not None and all(known.summaries[j].missing for j in self.used(model))

    @property
    def plausible(self) -> np.ndarray:
        """(n_variables, 2): past these, a prediction is an extrapolation."""
        return plausible_ranges(self.ranges, self.limits)

    def far_outside(self, values: np.ndarray) -> np.ndarray:
        """Numbers beyond `plausible`, and labels that have no level of their own."""
        other = [each.other if each.other >= 0 else np.nan for each in self.variables]
        return outside(values, self.plausible) | (values == other)

    def __repr__(self) -> str:
        said = (
            f"A model of {self.outcome.name} from {len(self.variables)} candidate variables. "
            f"Recommended: {self.recommended}. Models: {', '.join(self.models)}."
        )
        return f"{said} {self.origin}" if self.origin else said
