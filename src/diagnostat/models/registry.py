"""The study's models by name, with the blends and resampled twins that can be made of them.

It imports nothing numerical, so the app's menu reads it too.
"""

from collections.abc import Sequence

from diagnostat.errors import DataError, require_choice
from diagnostat.families.known import FAMILIES
from diagnostat.messages import Note
from diagnostat.models.candidate import PLAIN, Candidate, Complexity
from diagnostat.runtime.optional import has_catboost, require_catboost, require_xgboost

PENALTIES = {
    "lasso": Note("Lasso"),
    "mcp": Note("MCP"),
    "scad": Note("SCAD"),
    "group_lasso": Note("Group lasso"),
    "group_mcp": Note("Group MCP"),
    "group_scad": Note("Group SCAD"),
    "composite_mcp": Note("Composite MCP"),
    "group_bridge": Note("Group bridge"),
}


def _penalized(name: str) -> Candidate:
    fit = "penalized:fit_penalized"
    return Candidate(name, PENALTIES[name], Complexity.STRAIGHT, fit, options={"penalty": name})


def _discriminant(name: str, title: str, first: str | None = None) -> Candidate:
    kind, fit = Complexity.DISCRIMINANT, "discriminants:fit_discriminant"
    return Candidate(
        name, title, kind, fit, "hybrids" if first else "classifiers", {"first": first}
    )


def _memorising(name: str, title: str, most_rows: int) -> Candidate:
    fit = f"memorising:fit_{name}"
    return Candidate(name, title, Complexity.OPAQUE, fit, keeps_rows=True, most_rows=most_rows)


_ALL = (
    Candidate("intercept", Note("No predictors"), Complexity.INTERCEPT, "intercept:fit_intercept"),
    Candidate("short", Note("Short equation"), Complexity.SHORT, "short:fit_short"),
    Candidate("full", Note("Full equation"), Complexity.ADDITIVE, "full:fit_full_model"),
    Candidate("score", Note("Points score"), Complexity.SCORE, "score:fit_score", needs="score"),
    *(Candidate(name, PLAIN[name], Complexity.STRAIGHT, "plain:fit_plain") for name in PLAIN),
    *map(_penalized, PENALTIES),
    Candidate(
        "additive", Note("Sparse additive model"), Complexity.ADDITIVE, "additive:fit_additive"
    ),
    _discriminant("discriminant", Note("Mahalanobis discriminant")),
    _discriminant("hybrid_logistic", Note("Hybrid (logistic first)"), "logistic"),
    _discriminant("hybrid_discriminant", Note("Hybrid (discriminant first)"), "discriminant"),
    Candidate("forest", Note("Random forest"), Complexity.TREES, "forest:fit_forest"),
    Candidate("catboost", Note("CatBoost"), Complexity.TREES, "boosting:fit_catboost"),
    Candidate("xgboost", Note("XGBoost"), Complexity.TREES, "extreme_boosting:fit_xgboost"),
    Candidate("tree", Note("Decision tree"), Complexity.TREES, "tree:fit_tree"),
    Candidate("neural", Note("Neural network"), Complexity.OPAQUE, "neural:fit_neural"),
    _memorising("svm", Note("Support vector machine"), 10_000),
    _memorising("knn", Note("Nearest neighbours"), 100_000),
)
CANDIDATES = {each.name: each for each in _ALL}
CHALLENGERS = (
    *("lasso", "scad", "group_mcp", "group_bridge", "composite_mcp", "additive", "combination"),
    *("forest", "catboost", "ensemble"),
)
DEFAULT = ("short", "full")  # a default study recommends the first, which is made from the other
RESAMPLED = "smoteenn_"
_BLENDS = {
    "combination": (Note("Combination of equations"), Complexity.COMBINATION),
    "ensemble": (Note("Ensemble with trees"), Complexity.ENSEMBLE),
}


def serves(name: str, family: str) -> bool:
    """Whether any model suits this kind of outcome. Resampling needs classes."""
    if name != unresampled(name) and "classifiers" not in FAMILIES[family].supports:
        return False
    parts = unresampled(name).split("+")
    return all(CANDIDATES[part].serves(family) for part in parts if part in CANDIDATES)


def yardsticks(family: str) -> tuple[str, str]:
    """No predictors, and plain regression. The verdict and every comparison need them."""
    return "intercept", FAMILIES[family].plain_model


def challengers() -> tuple[str, ...]:
    """Those that can be fitted on this computer."""
    return tuple(name for name in CHALLENGERS if name != "catboost" or has_catboost())


def default_models(family: str) -> tuple[str, ...]:
    own = [name for name in (*DEFAULT, "score") if serves(name, family)]
    return (*yardsticks(family), *own, *challengers())


def checked_models(asked: Sequence[str], family: str) -> tuple[str, ...]:
    """The yardsticks, then the models asked for, each resampled one after its plain twin.

    A blend asked for with nothing to blend gets its usual members.
    """
    served, always = [name for name in CANDIDATES if serves(name, family)], yardsticks(family)
    for name in asked:
        parts = name.split("+")
        for part in parts:
            if not serves(part, family):
                raise DataError(
                    "The model {name!r} is not for this kind of outcome. Choose from {names}.",
                    name=part,
                    names=", ".join(served),
                )
            known = [*served, *(_BLENDS if len(parts) == 1 else ())]
            require_choice(Note("model"), unresampled(part), known)
            if unresampled(part) == "catboost":
                require_catboost()
            if unresampled(part) == "xgboost":
                require_xgboost()
        if len(set(parts)) < len(parts):
            raise DataError("The model {name!r} names a member twice. Name each once.", name=name)
    twinned = [each for name in asked for each in (unresampled(name), name)]
    usual = [
        member
        for name in twinned
        if name in _BLENDS and set(members(name, twinned)) <= set(always)
        for member in members(name, [*always, *challengers()])
    ]
    return tuple(dict.fromkeys([*always, *usual, *twinned]))


def candidates_for(models: Sequence[str], blended: Sequence[str]) -> dict[str, Candidate]:
    """Every candidate that these models need. A blend's members are found among `blended`."""
    found = dict(CANDIDATES)
    for name in models:
        parts = members(name, blended)
        for single in parts or [name]:
            if single not in found:
                twin = {"name": unresampled(single), "trees": has_trees([single])}
                found[single] = _derived(single, "resampling:fit_resampled", **twin)
        if parts:
            found[name] = _derived(name, "blends:fit_members", members=parts)
    return found


def _derived(name: str, fit: str, /, **options: object) -> Candidate:
    return Candidate(name, title(name), complexity(name), fit, options=options)


def unresampled(name: str) -> str:
    return "+".join(part.removeprefix(RESAMPLED) for part in name.split("+"))


def members(name: str, models: Sequence[str]) -> list[str]:
    """What a blend is made of, among `models`. Empty for a single model."""
    if unresampled(name) not in _BLENDS:
        return name.split("+") if "+" in name else []
    singles = [p for model in models for p in unresampled(model).split("+") if p not in _BLENDS]
    prefix = RESAMPLED if name != unresampled(name) else ""
    simpler = [p for p in singles if complexity(p) < complexity(name) and not keeps_rows(p)]
    return list(dict.fromkeys(prefix + p for p in simpler))


def _singles(name: str) -> list[Candidate]:
    return [CANDIDATES[part] for part in unresampled(name).split("+") if part in CANDIDATES]


def keeps_rows(name: str) -> bool:
    """Whether a model would hold its training patients. The usual blends leave out any that do."""
    return any(each.keeps_rows for each in _singles(name))


def contenders(named: Sequence[str]) -> tuple[str, ...]:
    """The named models that may be the final one: those that can be saved, if any can."""
    return tuple([name for name in named if not keeps_rows(name)] or named)


def require_room(models: Sequence[str], n_rows: int) -> None:
    for each in (single for name in models for single in _singles(name)):
        if each.most_rows is not None and n_rows > each.most_rows:
            raise DataError(
                "The model {name!r} would take hours on {count:,} rows, and is limited to "
                "{most:,}. Leave it out of `models`.",
                name=each.name,
                count=n_rows,
                most=each.most_rows,
            )


def complexity(name: str) -> Complexity:
    if "+" in name:
        return max(Complexity.COMBINATION, *map(complexity, name.split("+")))
    name = unresampled(name)
    return _BLENDS[name][1] if name in _BLENDS else CANDIDATES[name].complexity


def title(name: str) -> str:
    """Any model's name in words, as a `Note`."""
    first, _, rest = name.partition("+")
    if rest:
        return Note("{first} + {second}", first=title(first), second=title(rest))
    if name != unresampled(name):
        return Note("{model} with SMOTE-ENN", model=title(unresampled(name)))
    return _BLENDS[name][0] if name in _BLENDS else CANDIDATES[name].title


def has_trees(names: Sequence[str]) -> bool:
    """Or another model that is as slow to fit."""
    return any(complexity(name) >= Complexity.TREES for name in names)
