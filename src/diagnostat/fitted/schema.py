"""The type of everything in model.json, which is checked once it is in the present format."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from diagnostat.families.prediction_limits import limit_points
from diagnostat.fitted.limits import CENTILES
from diagnostat.tables.derived import in_working_order
from diagnostat.tables.expressions.entries import stored_criteria, stored_definitions

Manifest = dict[str, Any]  # model.json, as it is read
Count = Annotated[int, Field(ge=0)]
Share = Annotated[float, Field(gt=0, le=1)]
Pair = tuple[float, float]
Numbers = float | list[float]


class _Record(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)


class _Log(_Record):
    shift: Annotated[float, Field(ge=0)]
    floor: Annotated[float, Field(ge=0)]
    ceiling: Annotated[float, Field(gt=0)]


class _Outcome(_Record):
    name: str
    event: str | None
    non_event: str | None
    classes: list[str]
    ordered: bool
    time: str | None
    horizons: list[Annotated[float, Field(gt=0)]]
    competing: list[str]
    log: _Log | None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.event is None) != (self.non_event is None):
            raise ValueError("it needs both labels or neither")
        if (self.time is None) == bool(self.horizons):
            raise ValueError("it needs both a time and horizons, or neither")
        if self.competing and self.time is None:
            raise ValueError("competing events need a time")
        if self.log and (self.event or self.classes or not self.log.shift + self.log.floor):
            raise ValueError("a logarithm needs an amount, and a shift or a floor")
        return self


class _Scale(_Record):
    range: Pair
    limits: Pair
    centiles: Annotated[list[float], Field(min_length=len(CENTILES), max_length=len(CENTILES))]


class _Variable(_Scale):
    name: str
    levels: list[str]
    unit: str


class _Source(_Record):
    name: str
    levels: list[str]
    unit: str
    scale: _Scale | None
    date: bool


class _Answers(_Record, extra="forbid"):
    censored: Literal["limit", "half", "missing"] = "limit"
    labels: str = ""
    rename: list[str] = []
    missing: list[str] = []
    not_missing: list[str] = []
    recode: list[str] = []
    fill: list[str] = []
    numeric: list[str] = []
    convert: list[str] = []
    valid: list[str] = []
    derive: list[str] = []
    where: list[str] = []

    @model_validator(mode="after")
    def _can_be_parsed(self) -> Self:
        in_working_order(stored_definitions(vars(self)))
        stored_criteria(vars(self))
        return self


class _Note(_Record):
    template: str
    values: dict[str, "_Note | str | float"]


class _Estimate(_Record):
    estimate: float | None
    lower: float | None
    upper: float | None


class _Summary(_Record):
    known: Count
    missing: Count
    counts: list[Count]
    mean: float = 0.0  # each of these is left out where it is undefined
    sd: float = 0.0
    quartiles: tuple[float, float, float] = (0.0, 0.0, 0.0)
    symmetric: bool


class _Fingerprint(_Record):
    columns: list[Count]
    digest: str
    rows: Count
    built_on: Count


class _Development(_Record):
    rows: Annotated[int, Field(gt=0)]
    events: Count | None
    events_by_horizon: Count | None
    performance: dict[str, dict[str, _Estimate]]
    summaries: list[_Summary]
    fingerprints: list[_Fingerprint]
    validations: list[_Note | str]
    risk_cuts: Annotated[list[Annotated[float, Field(ge=0, le=1)]], Field(max_length=2)]
    cautions: list[_Note | str]


class _Parent(_Record):
    digest: str
    model: str
    method: Literal["none", "intercept", "recalibration", "refit"]
    rows: Count | None


class _Model(_Record):
    part: Count
    cutoffs: dict[str, float]

    @property
    def has_limits(self) -> bool:
        """For a prediction interval: the same for everyone, or along two points or more."""
        if "lower" in self.cutoffs:
            return "upper" in self.cutoffs
        at = limit_points(self.cutoffs)[0]
        return len(at) > 1 and bool((at[1:] > at[:-1]).all())


_Term = tuple[Count, Count | None, float | None, float | None, bool, float | None]


class _Designed(_Record):
    fills: list[float]
    expected: dict[str, str] | None
    terms: list[_Term | tuple[_Term, _Term]]  # a product is its two factors


class _Equation(_Designed):
    kind: Literal["equation"]
    intercept: Numbers
    coef: list[float] | list[list[float]]
    unit: float | None
    bands: list[float]
    root: str | None


class _Blend(_Record):
    kind: Literal["blend"]
    members: list[Count]
    weights: list[float]
    scale: Literal["logit", "probability"]


class _Recalibrated(_Record):
    kind: Literal["recalibrated"]
    of: Count
    intercept: Numbers
    slope: float


class _Flexible(_Designed):
    kind: Literal["forest", "catboost", "xgboost", "network"]
    offset: Numbers | None


class _Discriminant(_Designed):
    kind: Literal["discriminant"]
    other_precision: Numbers
    prior_log_odds: Numbers
    shrinkage: Numbers


class _Hybrid(_Discriminant):
    kind: Literal["hybrid"]  # type: ignore[assignment]
    first: str
    intercept: float
    logistic_method: str
    logistic_rows: str


_Part = _Equation | _Blend | _Recalibrated | _Flexible | _Discriminant | _Hybrid


class _WithAnswers(_Record):
    answers: _Answers


class _Manifest(_WithAnswers):
    written_by: str
    outcome: _Outcome
    variables: list[_Variable]
    recommended: str
    readable: str
    prevalence: Share | None
    earlier_answers: list[_Answers]
    unit_unknown: list[str]
    sources: list[_Source]
    targets: dict[Literal["threshold", "sensitivity", "specificity"], Share]
    outcome_scale: _Scale | None
    cautions: list[_Note | str]
    development: _Development | None
    parent: _Parent | None
    models: dict[str, _Model]
    parts: list[Annotated[_Part, Field(discriminator="kind")]]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not {self.recommended, self.readable} <= self.models.keys():
            raise ValueError("it lacks the model that it recommends")
        if not self.outcome.classes and not all(
            "threshold" in each.cutoffs if self.outcome.event else each.has_limits
            for each in self.models.values()
        ):
            raise ValueError("a model lacks its cutoffs")
        if (found := self.development) and not (
            self.models.keys() <= found.performance.keys()
            and [len(s.counts) for s in found.summaries] == [len(v.levels) for v in self.variables]
            and all(j < len(self.variables) for each in found.fingerprints for j in each.columns)
        ):
            raise ValueError("its development is not of its models and variables")
        return self


def require_sound(manifest: Manifest) -> None:
    """Raises ValueError, naming the first key that is wrong."""
    _require(_Manifest, manifest)


def require_sound_answers(manifest: Manifest) -> None:
    """For a migration, which reads them."""
    _require(_WithAnswers, manifest)


def _require(record: type[_Record], manifest: Manifest) -> None:
    try:
        record.model_validate_json(json.dumps(manifest))
    except ValidationError as error:
        first = error.errors()[0]
        place, cause = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise ValueError(f"{place}: {cause}" if place else cause) from None
