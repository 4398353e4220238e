"""Patients who share some values, as a clinician names them: "women without hepatomegaly"."""

from collections.abc import Sequence
from typing import NamedTuple

from diagnostat.messages import Note
from diagnostat.tables.typing.cells import label_key
from diagnostat.wording.outcomes import PRESENT

_ABSENT = ("0", "false", "no", "n", "absent", "none", "否", "无")
_SEX = ("sex", "gender", "性别")
_SEXES = {
    **dict.fromkeys(("f", "female", "woman", "women", "女", "女性"), Note("women")),
    **dict.fromkeys(("m", "male", "man", "men", "男", "男性"), Note("men")),
}


class Trait(NamedTuple):
    name: str
    value: str
    levels: Sequence[str] = ()  # all that the variable has; none for a number


def group_words(traits: Sequence[Trait]) -> str:
    """
    >>> group_words([Trait("sex", "f", ("f", "m")), Trait("ascites", "no", ("no", "yes"))])
    'women without ascites'
    """
    who, described = Note("patients"), []
    for each in traits:
        if each.name.casefold() in _SEX and (sex := _SEXES.get(label_key(each.value))):
            who = sex
        else:
            described.append(_described(each))
    if not described:
        return who
    joined = described[0]
    for more in described[1:-1]:
        joined = Note("{one}, {next}", one=joined, next=more)
    if len(described) > 1:
        joined = Note("{trait} and {another}", trait=joined, another=described[-1])
    return Note("{who} {traits}", who=who, traits=joined)


def _described(trait: Trait) -> str:
    """Digits may be any code, as for sex, so only words are read as yes or no."""
    keys, key = {*map(label_key, trait.levels)}, label_key(trait.value)
    if len(keys) == 2 and keys & {*PRESENT} and keys & {*_ABSENT} and not key.isdigit():
        name = trait.name.removeprefix("是否").removeprefix("有无")
        return (
            Note("with {name}", name=name) if key in PRESENT else Note("without {name}", name=name)
        )
    return Note("whose {name} is {value}", name=trait.name, value=trait.value)
