import ast
import re
import string
from pathlib import Path

import diagnostat
from diagnostat.errors import DataError
from diagnostat.messages import Note, catalogue, translate

SOURCE = Path(diagnostat.__file__).parent
TAKE_TEMPLATES = ("say", "self.say", "self", "Note", "Phrase", "DataError")


def first_arguments(paths):
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if (
                isinstance(node, ast.Call)
                and node.args
                and ast.unparse(node.func) in TAKE_TEMPLATES
            ):
                yield path, node.args[0]


def templates(paths):
    literals = (first for _, first in first_arguments(paths) if isinstance(first, ast.Constant))
    return list(dict.fromkeys(first.value for first in literals if isinstance(first.value, str)))


def placeholders(template):
    parts = string.Formatter().parse(template)
    fields = {(name, spec) for _, name, spec, _ in parts if name and spec != "plural"}
    return fields, set(re.findall(r"`\w+`", template))


def test_every_sentence_is_a_template_with_a_translation():
    paths = sorted(SOURCE.rglob("*.py"))
    formatted = [(p, s.lineno) for p, s in first_arguments(paths) if isinstance(s, ast.JoinedStr)]
    assert formatted == []
    assert [each for each in templates(paths) if each not in catalogue("zh")] == []


def test_no_translation_is_left_over():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in SOURCE.rglob("*.py"))
    nodes = (node for tree in trees for node in ast.walk(tree))
    literals = {node.value for node in nodes if isinstance(node, ast.Constant)}
    assert [each for each in catalogue("zh") if each not in literals] == []


def test_translations_keep_their_values_and_options():
    chinese = catalogue("zh")
    assert chinese
    assert [en for en, zh in chinese.items() if placeholders(en) != placeholders(zh)] == []


def test_a_front_end_spells_options_but_not_the_users_text():
    error = DataError("Give `patient_id` for {name}. {more}", name="`a_b`", more=Note("Or `keep`."))
    spelt = translate(error.message, spell=lambda keyword: "--" + keyword.replace("_", "-"))
    assert spelt == "Give --patient-id for `a_b`. Or --keep."
