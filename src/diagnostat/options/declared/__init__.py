"""The declarations. A keyword has more than one only where commands mean different things by it."""

from functools import cache

from diagnostat.options.declared import (
    analyses,
    columns,
    exposure,
    labelling,
    log_outcome,
    rows,
    running,
    study,
    table,
)
from diagnostat.options.option import Option

OPTIONS = (
    *columns.OPTIONS,
    *study.OPTIONS,
    *log_outcome.OPTIONS,
    *analyses.OPTIONS,
    *exposure.OPTIONS,
    *running.OPTIONS,
    *table.OPTIONS,
    *rows.OPTIONS,
    *labelling.OPTIONS,
)
TABLE_OPTIONS = {each.keyword: each for each in (*table.OPTIONS, *rows.OPTIONS, labelling.LABELS)}
# For naming an option when the command is unknown. The first declaration is the usual one.
BY_NAME = {name: o for o in reversed(OPTIONS) for name in (o.keyword, o.python_name) if name}


@cache
def options_of(command: str) -> dict[str, Option]:
    return {each.keyword: each for each in OPTIONS if command in each.commands.split()}
