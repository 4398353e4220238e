"""A study's options, checked once. The command line, Python, study.toml and the app make one."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, cast

import pandas as pd
from numpy.typing import ArrayLike

from diagnostat.errors import DataError
from diagnostat.families.known import FAMILIES
from diagnostat.messages import Note
from diagnostat.options import kinds
from diagnostat.options.checking import check, require_suited, wrong_kind
from diagnostat.options.declared import options_of
from diagnostat.options.option import Option, Topic
from diagnostat.study.cohorts.naming import cohort_names
from diagnostat.study.plan_paths import require_found
from diagnostat.tables.answers import KEYWORDS, READING, FileReading, Meanings, merge_options
from diagnostat.tables.reading import Names, TableLike, as_names
from diagnostat.tables.source import TableFile

# A plan holds its table, and whatever results depend on.
PLAN_OPTIONS = {"file": Option("file", "study", Topic.MAIN, kinds.PATH, "The table")} | {
    keyword: each
    for keyword, each in options_of("study").items()
    if each.topic is not Topic.COMMAND and keyword != "n_jobs"
}
_LISTS = [
    keyword
    for keyword, each in PLAN_OPTIONS.items()
    if each.kind.control in ("columns", "predictors", "models")
]
# Ways to say one thing: giving one replaces an earlier plan's others.
_RIVALS = (
    ({"threshold"}, {"sensitivity", "specificity"}),
    ({"split_by"}, {"folds", "repeats"}),
)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Each field is a keyword of `run_study`. So is each key of `reading` and of `answers`.

    docs/reference/study.md describes them.

    >>> Plan.of(outcome="ill", keep="age", missing="bmi=999").keywords()
    {'outcome': 'ill', 'keep': ['age'], 'missing': ['bmi=999']}
    """

    file: str | None = None  # None if the table is a data frame
    outcome: str
    event: object = None
    family: str | None = None
    order: Names = None
    time: str | None = None
    horizon: float | Sequence[float] | None = None
    competing: object = None
    predictors: Names = None
    exclude: Names = None
    categorical: Names = None
    patient_id: str | None = None
    groups: Mapping[str, object] | Sequence[object] | str | os.PathLike[str] | None = None
    keep: Names = None
    use_blanks: Names = None
    base: Names = None
    models: Names = None
    select: str | None = None
    select_p: float | None = None
    size: int | None = None
    log_outcome: str = "auto"
    lambda_rule: str = "min"
    weighting: str = "log_loss"
    scale: str = "logit"
    threshold: float | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    prevalence: float | None = None
    compare: Names = None
    subgroup: Names = None
    validate_on: Sequence[TableLike] | None = None
    for_cohort: Names = None
    holdout: float | None = None
    split_by: str | None = None
    folds: int | ArrayLike | None = None
    repeats: int | None = None
    optimism: int | None = None
    bootstraps: int | None = None
    importance: bool = True
    seed: int = 0
    lang: str = "en"
    style: str = "colour"
    reading: FileReading = field(default_factory=FileReading)
    answers: Meanings = field(default_factory=Meanings)

    @classmethod
    def of(cls, **keywords: Any) -> "Plan":
        """From flat keywords. None stands for the default."""
        check(PLAN_OPTIONS, keywords)
        given = {key: value for key, value in keywords.items() if value is not None}
        if "outcome" not in given:
            raise DataError("Name the outcome's column with `outcome`, or give a `plan`.")
        reading = cast(FileReading, {key: given.pop(key) for key in READING if key in given})
        answers = merge_options({key: given.pop(key) for key in KEYWORDS if key in given})
        given |= merge_options({"for_cohort": given.pop("for_cohort", None)})
        given |= {key: as_names(given[key]) for key in _LISTS if key in given}
        if not isinstance(cohorts := given.get("validate_on", []), list | tuple):
            given["validate_on"] = [cohorts]
        return cls(**given, reading=reading, answers=cast(Meanings, answers))

    @property
    def cohort_names(self) -> list[str]:
        """Of the entries of `validate_on`."""
        return cohort_names(self.validate_on or (), self.holdout is not None)

    @property
    def is_default(self) -> bool:
        """Whether the choice of the model is left to us."""
        return not (self.models or self.select)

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
        check(PLAN_OPTIONS, keywords)
        given = {key for key, value in keywords.items() if value is not None}
        replaced = {
            key
            for rivals in _RIVALS
            for way in rivals
            if given & set().union(*rivals) - way
            for key in way
        }
        if keywords.get("select") not in (None, self.select):
            replaced.add("select_p")
        own = {key: value for key, value in self.keywords().items() if key not in replaced}
        if "validate_on" in given:  # what was said of a cohort goes with it
            names = Plan.of(outcome="", validate_on=keywords["validate_on"]).cohort_names
            starts = tuple(name + end for name in names for end in (":", " "))
            said = own.get("for_cohort", ())
            own["for_cohort"] = [entry for entry in said if entry.startswith(starts)]
        return Plan.of(**merge_options(own, keywords))

    def __post_init__(self) -> None:
        check(PLAN_OPTIONS, self.keywords())
        if self.threshold is not None and (self.sensitivity or self.specificity):
            raise DataError(
                "`threshold` fixes what `sensitivity` and `specificity` would set. Give only one."
            )
        by_folds = self.folds is not None or self.repeats is not None
        if self.split_by is not None and by_folds:
            raise DataError("`split_by` sets the folds. Leave out `folds` and `repeats`.")
        if self.select_p is not None and self.select != "univariable":
            raise DataError("`select_p` applies only if `select` is univariable. Leave it out.")
        if self.select and self.groups is not None and not self.models:
            raise DataError(
                "`select` takes each variable on its own, so `groups` would be ignored. To select "
                "whole groups, leave it out, and name group_lasso in `models`."
            )

    def require_found(self) -> None:
        """Refuse a file that an earlier plan lost, unless another has been given in its place."""
        require_found(self.file, Note("Give the table's path as well as `plan`."))
        require_found(self.groups, Note("Give its path with `groups`."))
        for each in self.validate_on or ():
            require_found(each, Note("Give all the validation cohorts again with `validate_on`."))

    def require_suited_to(self, family: str) -> None:
        """Refuse an option that this kind of outcome would ignore."""
        require_suited("study", FAMILIES[family], self.keywords())
        if FAMILIES[family].has_time and self.horizon is None:
            raise DataError(
                "A survival model gives risks for a certain time. Give it as `horizon`, in the "
                "units of {time!r}.",
                time=self.time,
            )


def require_table(table: Any) -> None:
    """Anything of which pandas can make a frame will do, such as a dictionary of columns."""
    try:
        if not kinds.is_table(table):
            pd.DataFrame(table)
    except (ValueError, TypeError):
        raise wrong_kind("table", table, Note("a data frame, or a file's path")) from None


def reading_keywords(source: TableFile) -> dict[str, Any]:
    """The options and answers that a `TableFile` carries."""
    carried = {each.name: getattr(source, each.name) for each in fields(TableFile)}
    carried = {key: v for key, v in carried.items() if key != "path" and v is not False}
    return merge_options(carried, getattr(source, "answers", {}))
