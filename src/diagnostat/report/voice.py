"""A report is read by people who typed no command, so it names an option by its label."""

from diagnostat.messages import Note, translate
from diagnostat.options.declared import BY_NAME
from diagnostat.text.language import Say


def report_voice(lang: str) -> Say:
    def spell(keyword: str) -> str:
        label = BY_NAME[keyword].label if keyword in BY_NAME else keyword
        return translate(Note("“{label}”", label=label), lang)

    return Say(lang, spell)
