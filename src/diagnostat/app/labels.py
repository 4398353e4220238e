"""The library's sentences name an option by its keyword. A page names it by its field's label."""

from collections.abc import Callable

from diagnostat.app.goals import FIELDS
from diagnostat.messages import LANGUAGES, Note, translate

_SAME_AS = {"exclude": "predictors"}


def spelling(lang: str, goal: str = "") -> Callable[[str], str]:
    """A keyword that means several things takes its meaning in this goal."""

    def spell(keyword: str) -> str:
        name = _SAME_AS.get(keyword, keyword)
        found = [each for each in FIELDS if name in (each.keyword, each.python_name)]
        found.sort(key=lambda each: goal not in each.commands.split())
        return translate(Note("“{label}”", label=found[0].label if found else keyword), lang)

    return spell


def in_each_language(note: str, goal: str = "") -> dict[str, str]:
    """To keep with a run, since the user may switch languages at any time."""
    return {lang: str(translate(note, lang, spelling(lang, goal))) for lang in LANGUAGES}
