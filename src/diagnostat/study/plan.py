"""A study's options, checked once. The command line, Python, study.toml and the app make one."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from typing import Any

from diagnostat.combination.weights import SCALES, WEIGHTINGS
from diagnostat.errors import DataError, option, require_choice, require_count, require_share
from diagnostat.linear.penalized.tuning import CV_RULES
from diagnostat.messages import LANGUAGES, Note
from diagnostat.study.cohorts.naming import cohort_names
from diagnostat.study.plan_paths import require_found
from diagnostat.study.plan_types import kinds_of, require_kinds
from diagnostat.tables.answers import KEYWORDS, merge_options
from diagnostat.tables.reading import Names, as_names
from diagnostat.tables.source import TableFile

_READING = tuple(each.name for each in fields(TableFile) if each.name not in ("path", *KEYWORDS))
_LISTS = (
    *("models", "predictors", "exclude", "categorical", "keep", "use_blanks"),
    *("compare", "subgroup", "base"),
)
# Ways to say one thing: giving one replaces an earlier plan's others.
_RIVALS = (
    ({"threshold"}, {"sensitivity", "specificity"}),
    ({"split_by"}, {"folds", "repeats"}),
)
_WITH_THRESHOLD = ("binomial", "cox")
_ONLY_FOR = {
    "threshold": _WITH_THRESHOLD,
    "sensitivity": _WITH_THRESHOLD,
    "specificity": _WITH_THRESHOLD,
    "prevalence": ("binomial",),
    "compare": ("binomial", "cox", "ordinal", "gaussian"),
    "weighting": ("binomial",),
    "scale": ("binomial",),
}


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Each field is a keyword of `run_study`. So is each key of `reading` and of `answers`.

    >>> Plan.of(outcome="ill", keep="age", missing="bmi=999").keywords()
    {'outcome': 'ill', 'keep': ['age'], 'missing': ['bmi=999']}
    """

    file: str | None = None  # None if the table is a data frame
    outcome: str
    event: object = None  # the outcome's label for a case; optional for 0/1
    family: str | None = None  # binomial, gaussian, multinomial, ordinal or cox
    order: Names = None  # the outcome's grades, from the lowest
    time: str | None = None  # the column of follow-up times
    horizon: float | Sequence[float] | None = None  # the times to give risks for
    predictors: Names = None  # use only these columns
    exclude: Names = None
    categorical: Names = None  # numeric columns that are codes
    patient_id: str | None = None  # the column that ties a patient's rows together
    groups: Mapping[str, Any] | str | os.PathLike[str] | None = None  # or a column,group file
    keep: Names = None  # variables that are never penalised or dropped
    use_blanks: Names = None  # variables for which being blank is itself evidence
    base: Names = None  # a base model's variables, to measure what the others add
    models: Names = None  # one name is the final model; several are chosen among
    size: int | None = None  # the variables in `short`, and the items in `score`
    lambda_rule: str = "min"  # or "1se", the one-standard-error rule
    weighting: str = "log_loss"  # of combinations, as in `CombinedClassifier`
    scale: str = "logit"
    threshold: float | None = None  # the risk that counts as positive
    sensitivity: float | None = None  # set the threshold to reach this
    specificity: float | None = None  # likewise; with both, there are two thresholds
    prevalence: float | None = None  # the population's, for a case-control table
    compare: Names = None  # existing scores
    subgroup: Names = None  # columns to give held-out results by
    validate_on: Any = None  # cohorts: each a file, a frame, "COL=LEVEL" or "COL>=VALUE"
    for_cohort: Names = None  # options for one of those alone, as "east: sheet 2024"
    holdout: float | None = None  # the share of patients in a random validation set
    split_by: str | None = None  # cross-validate by holding out each level of this column
    folds: Any = None  # or a count, or each row's fold label
    repeats: int | None = None
    bootstraps: int | None = None  # refits, for selection frequencies and the stability of risks
    importance: bool = True  # share out the readable model's fit among its variables
    seed: int = 0  # results depend on it alone
    lang: str = "en"  # of the report
    reading: Mapping[str, Any] = field(default_factory=dict)  # as `TableFile` takes them
    answers: Mapping[str, Any] = field(default_factory=dict)  # to the table's questions

    @classmethod
    def of(cls, **keywords: Any) -> "Plan":
        """From flat keywords. None stands for the default."""
        require_types(keywords)
        given = {key: value for key, value in keywords.items() if value is not None}
        if "outcome" not in given:
            raise DataError("Name the outcome's column with `outcome`, or give a `plan`.")
        reading = {key: given.pop(key) for key in _READING if key in given}
        answers = merge_options({key: given.pop(key) for key in KEYWORDS if key in given})
        given |= merge_options({"for_cohort": given.pop("for_cohort", None)})
        given |= {key: as_names(given[key]) for key in _LISTS if key in given}
        if not isinstance(cohorts := given.get("validate_on", []), list | tuple):
            given["validate_on"] = cohorts = [cohorts]
        return cls(**given, reading=reading, answers=answers)

    @property
    def cohort_names(self) -> list[str]:
        """Of the entries of `validate_on`."""
        return cohort_names(self.validate_on or (), self.holdout is not None)

    def keywords(self) -> dict[str, Any]:
        """What differs from the defaults, flat."""
        own = {
            each.name: value
            for each in fields(self)
            if each.default_factory is MISSING
            and (value := getattr(self, each.name)) is not None
            and (each.default is None or value != each.default)
        }
        return own | {**self.reading, **self.answers}

    def updated(self, **keywords: Any) -> "Plan":
        """With other options. Further answers and exclusions are added to those that it has."""
        require_types(keywords)
        given = {key for key, value in keywords.items() if value is not None}
        replaced = {
            key
            for rivals in _RIVALS
            for way in rivals
            if given & set().union(*rivals) - way
            for key in way
        }
        own = {key: value for key, value in self.keywords().items() if key not in replaced}
        if "validate_on" in given:  # what was said of a cohort goes with it
            names = Plan.of(outcome="", validate_on=keywords["validate_on"]).cohort_names
            starts = tuple(name + end for name in names for end in (":", " "))
            said = own.get("for_cohort", ())
            own["for_cohort"] = [entry for entry in said if entry.startswith(starts)]
        return Plan.of(**merge_options(own, keywords))

    def __post_init__(self) -> None:
        if self.threshold is not None and (self.sensitivity or self.specificity):
            raise DataError(
                "`threshold` fixes what `sensitivity` and `specificity` would set. Give only one."
            )
        by_folds = self.folds is not None or self.repeats is not None
        if self.split_by is not None and by_folds:
            raise DataError("`split_by` sets the folds. Leave out `folds` and `repeats`.")
        for keyword in ("threshold", "prevalence", "holdout"):
            require_share(keyword, getattr(self, keyword))
        for keyword in ("sensitivity", "specificity"):
            require_share(keyword, getattr(self, keyword), allow_one=True)
        for keyword, least in {"seed": 0, "bootstraps": 0, "repeats": 1, "size": 1}.items():
            if getattr(self, keyword) is not None:
                require_count(keyword, getattr(self, keyword), least)
        require_choice(Note("weighting"), self.weighting, WEIGHTINGS)
        require_choice(Note("scale"), self.scale, SCALES)
        require_choice(Note("rule"), self.lambda_rule, CV_RULES)
        require_choice(Note("language"), self.lang, LANGUAGES)

    def require_found(self) -> None:
        """Refuse a file that an earlier plan lost, unless another has been given in its place."""
        require_found(self.file, Note("Give the table's path as well as `plan`."))
        require_found(self.groups, Note("Give its path with `groups`."))
        for each in self.validate_on or ():
            require_found(each, Note("Give all the validation cohorts again with `validate_on`."))

    def require_suited_to(self, family: str) -> None:
        """Refuse an option that this kind of outcome would ignore."""
        require_options_for(family, self.keywords())
        if family == "cox" and self.horizon is None:
            raise DataError(
                "A survival model gives risks for a certain time. Give it as `horizon`, in the "
                "units of {time!r}.",
                time=self.time,
            )


_KINDS = kinds_of(Plan, nested=("reading", "answers"))


def require_types(keywords: Mapping[str, Any]) -> None:
    """Refuse a keyword that no study takes, and a value of the wrong type."""
    require_kinds(_KINDS, keywords)


def require_options_for(family: str, options: Mapping[str, Any]) -> None:
    for keyword, value in options.items():
        if keyword in _ONLY_FOR and value and family not in _ONLY_FOR[keyword]:
            raise DataError(
                "{option} does not apply to this kind of outcome. Leave it out.",
                option=option(keyword),
            )


def reading_keywords(source: TableFile) -> dict[str, Any]:
    """The options and answers that a `TableFile` carries."""
    carried = {each.name: getattr(source, each.name) for each in fields(TableFile)}
    carried = {key: v for key, v in carried.items() if key != "path" and v is not False}
    return merge_options(carried, getattr(source, "answers", {}))
