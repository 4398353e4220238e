"""What a family states about itself. Other code asks for the fact, and never for the name.

No fact has a default, so a family that omits one fails at once. Imports nothing numerical.
"""

from dataclasses import dataclass
from typing import Literal

from diagnostat.messages import Note

Feature = Literal[
    "threshold",  # one risk for each patient, which a threshold calls positive or negative
    "prevalence",  # moving the risks of a case-control sample to its population's
    "compare",  # setting the model beside an existing score
    "weighting",  # the papers' ways to weigh models, and to average their risks
    "score",  # a points score
    "classifiers",  # trees that vote, discriminants and resampling
    "hybrids",
    "importance",
    "sample_size",
    "logarithm",  # of a skewed outcome
    "matching",  # matched sets, by a conditional likelihood
    "firth",  # Firth's penalty, and an exact search for the columns that separate the classes
]


@dataclass(frozen=True)
class Phrase:
    """The template of a `Note` whose values are not yet known."""

    template: str

    def __call__(self, **values: object) -> Note:
        return Note(self.template, **values)


@dataclass(frozen=True, kw_only=True)
class Effect:
    """What a coefficient is reported as."""

    column: str  # in tables and files
    title: Note
    abbreviation: Note  # for the head of a column
    key: str  # the sentence that explains the abbreviation, if it needs one
    is_ratio: bool  # whether it is the coefficient's exponential
    change: Note  # what a variable's effect on the score is
    legend: Note  # for a table of these effects with their intervals and standard errors


@dataclass(frozen=True, kw_only=True)
class Assumption:
    """That each effect is the same over the follow-up, or over the grades."""

    name: Note
    title: Note  # of the table of its tests
    failure: Note  # a clause
    consequence: Note  # the clause that follows from it
    warning: Phrase  # that it fails, most of all for some names
    sources: tuple[str, ...]  # the keys of the papers that the Methods cite for its {check}


@dataclass(frozen=True, kw_only=True)
class Facts:
    name: str  # as the option `family` takes it
    label: Note  # the kind of outcome, for a menu
    regression: Note  # its plain regression, within a sentence
    title: Note  # the same, as a heading
    source: str | None  # the key of the paper that a report cites for it
    plain_model: str  # its name among a study's models
    score: Note  # what a model's scores are
    link: Literal["logit", "identity", "log", "softmax", "cumulative", "cloglog"]  # calculator.js
    effect: Effect
    subject: Phrase  # what an effect acts on, from the outcome's name, event, label and first class
    methods: Phrase  # how the Methods introduce its regression
    methods_sources: tuple[str, ...]  # the keys of the papers that they cite as {source}
    assumption: Assumption | None
    supports: frozenset[Feature]
    has_event: bool  # one label is the event
    has_time: bool  # and follow-up may end before it comes
    has_competing: bool  # or another event may prevent it
    has_classes: bool  # three or more diagnoses or grades
    is_ordered: bool  # those are grades
    is_amount: bool  # a measurement, which has noise and is predicted in its own units
    has_baseline: bool  # the likelihood is blind to the intercepts, which are found afterwards

    @property
    def is_yes_no(self) -> bool:
        return self.has_event and not self.has_time

    @property
    def has_effects_by_class(self) -> bool:
        """Whether each class has coefficients of its own."""
        return self.has_classes and not self.is_ordered
