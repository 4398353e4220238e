"""The study's models by name, with the blends and resampled twins that can be made of them."""

from collections.abc import Sequence
from functools import partial

from diagnostat.errors import DataError, require_choice
from diagnostat.messages import Note
from diagnostat.models.additive import ADDITIVE
from diagnostat.models.blends import fit_members
from diagnostat.models.boosting import CATBOOST
from diagnostat.models.candidate import Candidate, Complexity
from diagnostat.models.discriminants import DISCRIMINANTS
from diagnostat.models.forest import FOREST
from diagnostat.models.full import FULL
from diagnostat.models.intercept import INTERCEPT
from diagnostat.models.penalized import PENALIZED
from diagnostat.models.plain import PLAIN
from diagnostat.models.resampling import fit_resampled
from diagnostat.models.score import SCORE
from diagnostat.models.short import SHORT

CANDIDATES = {
    each.name: each
    for each in (
        INTERCEPT,
        SHORT,
        FULL,
        SCORE,
        *PLAIN,
        *PENALIZED,
        ADDITIVE,
        *DISCRIMINANTS,
        FOREST,
        CATBOOST,
    )
}
CHALLENGERS = (
    *("lasso", "scad", "group_mcp", "group_bridge", "composite_mcp", "additive", "combination"),
    *("forest", "catboost", "ensemble"),
)
DEFAULT = (SHORT.name, FULL.name)  # a default study recommends one of them
RESAMPLED = "smoteenn_"
_BLENDS = {
    "combination": (Note("Combination of equations"), Complexity.COMBINATION),
    "ensemble": (Note("Ensemble with trees"), Complexity.ENSEMBLE),
}


def yardsticks(family: str) -> tuple[str, str]:
    """No predictors, and plain regression. The verdict and every comparison need them."""
    return INTERCEPT.name, next(each.name for each in PLAIN if each.serves(family))


def default_models(family: str) -> tuple[str, ...]:
    own = [each.name for each in (SHORT, FULL, SCORE) if each.serves(family)]
    return (*yardsticks(family), *own, *CHALLENGERS)


def checked_models(asked: Sequence[str], family: str = "binomial") -> tuple[str, ...]:
    """The yardsticks, then the models asked for, each resampled one after its plain twin.

    A blend asked for with nothing to blend gets its usual members.
    """
    served, always = (
        [n for n, each in CANDIDATES.items() if each.serves(family)],
        yardsticks(family),
    )
    for name in asked:
        parts = name.split("+")
        for part in parts:
            if unresampled(part) in CANDIDATES.keys() - served or (
                part != unresampled(part) and family not in ("binomial", "multinomial")
            ):
                raise DataError(
                    "The model {name!r} is not for this kind of outcome. Choose from {names}.",
                    name=part,
                    names=", ".join(served),
                )
            known = [*served, *(_BLENDS if len(parts) == 1 else ())]
            require_choice(Note("model"), unresampled(part), known)
        if len(set(parts)) < len(parts):
            raise DataError("The model {name!r} names a member twice. Name each once.", name=name)
    twinned = [each for name in asked for each in (unresampled(name), name)]
    usual = [
        member
        for name in twinned
        if name in _BLENDS and set(members(name, twinned)) <= set(always)
        for member in members(name, [*always, *CHALLENGERS])
    ]
    return tuple(dict.fromkeys([*always, *usual, *twinned]))


def candidates_for(models: Sequence[str], blended: Sequence[str]) -> dict[str, Candidate]:
    """Every candidate that these models need. A blend's members are found among `blended`."""
    found = dict(CANDIDATES)
    for name in models:
        parts = members(name, blended)
        for single in parts or [name]:
            if single not in found:
                fit = partial(fit_resampled, name=unresampled(single))
                found[single] = Candidate(single, title(single), complexity(single), fit)
        if parts:
            blend = partial(fit_members, members=parts)
            found[name] = Candidate(name, title(name), complexity(name), blend)
    return found


def unresampled(name: str) -> str:
    return "+".join(part.removeprefix(RESAMPLED) for part in name.split("+"))


def members(name: str, models: Sequence[str]) -> list[str]:
    """What a blend is made of, among `models`. Empty for a single model."""
    if unresampled(name) not in _BLENDS:
        return name.split("+") if "+" in name else []
    singles = [p for model in models for p in unresampled(model).split("+") if p not in _BLENDS]
    prefix = RESAMPLED if name != unresampled(name) else ""
    return list(dict.fromkeys(prefix + p for p in singles if complexity(p) < complexity(name)))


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
    return any(complexity(name) >= Complexity.TREES for name in names)
