"""The units that a model's numbers are in, where its study converted a column."""

from collections.abc import Iterator

import pandas as pd

from diagnostat.fitted.model import DiagnosticModel
from diagnostat.tables.quoted import column_and_rule
from diagnostat.tables.reading import open_table
from diagnostat.text.language import Say


def stored_rules(saved: DiagnosticModel, name: str, keyword: str) -> Iterator[str]:
    """The model's answers about this column, less its name."""
    if entries := saved.answers.get(keyword):
        table = open_table(pd.DataFrame({name: [0.0]}))
        yield from (found[1] for each in entries if (found := column_and_rule(table, each)))


def conversion_sentence(saved: DiagnosticModel, model: str | None, say: Say) -> str:
    """For whatever is worked by hand. Empty if no column or source of that model was converted."""
    variables = [saved.variables[j] for j in saved.used(model)]
    variables += [each.variable for each in saved.sources]
    outcome = saved.outcome.time or saved.outcome.name
    names = dict.fromkeys([*(each.name for each in variables), outcome])
    rules = [f"{name}: {rule}" for name in names for rule in stored_rules(saved, name, "convert")]
    return say(
        "Values are as converted by these rules: {rules}.", rules=say("; ").join(rules)
    ) * bool(rules)
