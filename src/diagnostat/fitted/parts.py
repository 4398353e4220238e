"""Each kind of fitted model, to and from the `parts` of a model file."""

import io
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from diagnostat.discriminant.hybrid import HybridRule
from diagnostat.discriminant.mahalanobis import MahalanobisRule
from diagnostat.equation.equation import Equation
from diagnostat.errors import DataError
from diagnostat.families.family import Intercept
from diagnostat.fitted.boosted import Boosted
from diagnostat.fitted.composite import Blend, Model, Recalibrated, singles
from diagnostat.fitted.discriminant import Discriminant
from diagnostat.fitted.forest import Forest
from diagnostat.fitted.scaled import Memorised, Network, Scaling
from diagnostat.fitted.xgboosted import XgBoosted
from diagnostat.runtime.optional import has_catboost
from diagnostat.tables.design.expectation import Expectation
from diagnostat.tables.design.terms import Design, Term
from diagnostat.tables.typing.variables import Variable

if TYPE_CHECKING:
    from catboost import CatBoost

Part = dict[str, Any]
_FOREST_ARRAYS = ("roots", "term", "value", "left", "right")
_SCALING, _LAYERS = ("centres", "scales"), ("weights", "biases", "outputs")
_EXPECTED = ("owners", "levels", "centres", "scales", "noise", "loadings")
_RULE_ARRAYS = ("centroids", "scaling", "axes", "precisions")
_RULE_NUMBERS = ("other_precision", "prior_log_odds", "shrinkage")
_HYBRID_FIELDS = ("first", "intercept", "logistic_method", "logistic_rows")
_CATBOOST_NEEDS = ("params", "class_params")  # its other metadata tell of the training run


def can_be_saved(model: Model) -> bool:
    return not any(isinstance(each, Memorised) for each in singles(model))


class PartWriter:
    """A part refers only to earlier ones, and a model that several share is written once."""

    def __init__(self, scratch: Path) -> None:
        self.parts: list[Part] = []
        self.files: dict[str, bytes] = {}
        self._scratch, self._places = scratch, dict[int, int]()

    def add(self, model: Model) -> int:
        if id(model) not in self._places:
            self.parts.append(self._describe(model))
            self._places[id(model)] = len(self.parts) - 1
        return self._places[id(model)]

    def _describe(self, model: Model) -> Part:
        match model:
            case Equation(design, intercept, coef):
                return {
                    "kind": "equation",
                    **self._design(design),
                    "intercept": _listed(intercept),
                    "coef": coef.tolist(),
                    "unit": model.unit,
                    "bands": model.bands,
                    **({"root": None} if model.root is None else self._arrays(model, ("root",))),
                }
            case Blend(members, weights, scale):
                places = [self.add(member) for member in members]
                return {
                    "kind": "blend",
                    "members": places,
                    "weights": weights.tolist(),
                    "scale": scale,
                }
            case Recalibrated(inner, intercept, slope):
                return {
                    "kind": "recalibrated",
                    "of": self.add(inner),
                    "intercept": _listed(intercept),
                    "slope": slope,
                }
            case Forest(design):
                names = _FOREST_ARRAYS if model.cover is None else (*_FOREST_ARRAYS, "cover")
                arrays = self._arrays(model, names)
                return {
                    "kind": "forest",
                    **self._design(design),
                    **arrays,
                    "offset": _listed(model.offset),
                }
            case Boosted(design, booster, offset):
                return {
                    "kind": "catboost",
                    **self._design(design),
                    "file": self._booster(booster),
                    "offset": _listed(offset),
                }
            case XgBoosted(design, content, offset):
                return {
                    "kind": "xgboost",
                    **self._design(design),
                    "file": self._file(content, "json"),
                    "offset": _listed(offset),
                }
            case Network(design, scaling):
                return {
                    "kind": "network",
                    **self._design(design),
                    **self._arrays(scaling, _SCALING),
                    **self._arrays(model, _LAYERS),
                    "offset": _listed(model.offset),
                }
            case Memorised():
                raise DataError(
                    "This model predicts from its training patients' own rows, which no model "
                    "file may hold. To have a file, name another model too."
                )
            case Discriminant(design, MahalanobisRule() as rule):
                return {"kind": "discriminant", **self._design(design), **self._rule(rule)}
            case Discriminant(design, HybridRule() as hybrid):
                return {
                    "kind": "hybrid",
                    **self._design(design),
                    **self._rule(hybrid.discriminant),
                    **self._arrays(hybrid, ("coef", "cutoffs")),
                    **{name: getattr(hybrid, name) for name in _HYBRID_FIELDS},
                }
        raise TypeError(f"A {type(model).__name__} cannot be saved.")

    def _design(self, design: Design) -> Part:
        own = design.own_expectation
        return {
            "fills": design.fills.tolist(),
            "expected": own and self._arrays(own, _EXPECTED),
            "terms": list(map(_term, design.terms)),
        }

    def _rule(self, rule: MahalanobisRule) -> Part:
        return self._arrays(rule, _RULE_ARRAYS) | {
            n: _listed(getattr(rule, n)) for n in _RULE_NUMBERS
        }

    def _arrays(self, holder: object, names: tuple[str, ...]) -> Part:
        stored = {}
        for name in names:
            buffer = io.BytesIO()
            np.save(buffer, getattr(holder, name), allow_pickle=False)
            stored[name] = self._file(buffer.getvalue(), "npy")
        return stored

    def _booster(self, booster: "CatBoost | bytes") -> str:
        if isinstance(booster, bytes):
            return self._file(booster, "cbm")
        bare, path = booster.copy(), self._scratch / "booster.cbm"
        metadata = bare.get_metadata()
        for key in set(metadata.keys()) - set(_CATBOOST_NEEDS):
            del metadata[key]
        bare.save_model(str(path))
        return self._file(path.read_bytes(), "cbm")

    def _file(self, content: bytes, suffix: str) -> str:
        name = f"data/{len(self.files)}.{suffix}"
        self.files[name] = content
        return name


def _listed(intercept: Intercept | None) -> float | list[float] | None:
    return np.asarray(intercept).tolist()


def _intercept(stored: float | list[float]) -> Intercept:
    return np.array(stored, dtype=float) if isinstance(stored, list) else float(stored)


def _term(term: Term) -> list:
    if term.times is not None:
        return list(map(_term, term.factors))
    bounds = (x if math.isfinite(x) else None for x in (term.low, term.high))
    return [term.variable, term.level, *bounds, term.blank, term.cut]


def _read_term(stored: list) -> Term:
    if len(stored) == 2:
        return replace(_read_term(stored[0]), times=_read_term(stored[1]))
    variable, level, low, high, blank, cut = stored
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    return Term(variable, level, low, high, blank, cut)


class PartReader:
    """Raises ValueError, TypeError or LookupError if a part is not as it was written."""

    def __init__(self, variables: tuple[Variable, ...], read: Callable[[str], bytes]) -> None:
        self._variables, self._read = variables, read

    def read(self, parts: list[Part]) -> list[Model]:
        models: list[Model] = []
        for part in parts:
            models.append(model := self._model(part, models))
            with suppress(DataError):  # it needs a library, and will say so when it is asked for
                if not np.isfinite(model.scores(np.full((1, len(self._variables)), np.nan))).all():
                    raise ValueError("a model gives no risk")
        return models

    def _model(self, part: Part, earlier: list[Model]) -> Model:
        match part["kind"]:
            case "equation":
                intercept, coef = _intercept(part["intercept"]), np.array(part["coef"], float)
                root = part["root"] and self._arrays(part, ("root",))["root"]
                unit, bands = part["unit"], tuple(part["bands"])
                return Equation(self._design(part), intercept, coef, root, unit, bands)
            case "blend":
                members = tuple(earlier[place] for place in part["members"])
                return Blend(members, np.array(part["weights"], float), part["scale"])
            case "recalibrated":
                return Recalibrated(
                    earlier[part["of"]], _intercept(part["intercept"]), part["slope"]
                )
            case "forest":
                arrays = self._arrays(part, _FOREST_ARRAYS + ("cover",) * ("cover" in part))
                arrays["value"] = arrays["value"].reshape(len(arrays["term"]), -1)
                offset = None if part["offset"] is None else _intercept(part["offset"])
                return _sound(Forest(self._design(part), **arrays, offset=offset))
            case "catboost":
                return Boosted(
                    self._design(part),
                    _booster(self._read(part["file"])),
                    _intercept(part["offset"]),
                )
            case "xgboost":
                content, offset = self._read(part["file"]), _intercept(part["offset"])
                return XgBoosted(self._design(part), content, offset)
            case "network":
                return Network(
                    self._design(part),
                    Scaling(**self._arrays(part, _SCALING)),
                    **self._arrays(part, _LAYERS),
                    offset=_intercept(part["offset"]),
                )
            case "discriminant":
                return Discriminant(self._design(part), self._rule(part))
            case "hybrid":
                fields = {n: part[n] for n in _HYBRID_FIELDS} | self._arrays(
                    part, ("coef", "cutoffs")
                )
                return Discriminant(
                    self._design(part), HybridRule(discriminant=self._rule(part), **fields)
                )
        raise ValueError(f"it has a part of the unknown kind {part['kind']!r}")

    def _design(self, part: Part) -> Design:
        terms = tuple(map(_read_term, part["terms"]))
        expected = part["expected"]
        expectation = None if expected is None else Expectation(**self._arrays(expected, _EXPECTED))
        return Design(self._variables, np.array(part["fills"], float), terms, expectation)

    def _rule(self, part: Part) -> MahalanobisRule:
        return MahalanobisRule(
            **self._arrays(part, _RULE_ARRAYS), **{n: part[n] for n in _RULE_NUMBERS}
        )

    def _arrays(self, part: Part, names: tuple[str, ...]) -> Part:
        return {n: np.load(io.BytesIO(self._read(part[n])), allow_pickle=False) for n in names}


def _booster(content: bytes) -> "CatBoost | bytes":
    if not has_catboost():  # the file's other models can still be used
        return content
    from catboost import CatBoost, CatBoostError

    try:
        return CatBoost().load_model(blob=content)
    except CatBoostError:
        raise ValueError("CatBoost cannot read its part") from None


def _sound(forest: Forest) -> Forest:
    """Compiled code follows these numbers without checking them."""
    count, forks = len(forest.term), np.flatnonzero(forest.term >= 0)
    indices = (forest.roots, forest.term, forest.left, forest.right)
    if not (
        all(each.dtype == np.int32 and each.ndim == 1 for each in indices)
        and forest.value.shape[1] > 0
        and forest.left.shape == forest.right.shape == (count,)
        and (forest.cover is None or (forest.cover.shape == (count,) and forest.cover.min() > 0))
        and 0 <= forest.roots.min() <= forest.roots.max() < count
        and forest.term.max() < len(forest.design.terms)
        and all(np.all((forks < side[forks]) & (side[forks] < count)) for side in indices[2:])
    ):
        raise ValueError("its forest is malformed")
    return forest
