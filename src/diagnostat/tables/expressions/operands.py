"""A table's columns as an expression needs them: numbers, dates, yes or no, or labels."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd

from diagnostat.options.signs import plain
from diagnostat.tables.expressions.dates import are_digit_dates, read_days
from diagnostat.tables.expressions.parsing import Vocabulary
from diagnostat.tables.quoted import among
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.names import reason_to_set_aside
from diagnostat.tables.typing.cells import is_genotype, label_key, level_name
from diagnostat.tables.typing.variables import is_numeric, level_codes, numbers

ValueType = Literal["number", "truth", "date", "text"]
TRUTHS = {"no": 0.0, "false": 0.0, "否": 0.0, "yes": 1.0, "true": 1.0, "是": 1.0}
_UNIT = re.compile(r"\s*[(（[][^()（）]*[)）\]]$")


@dataclass(frozen=True)
class Operand:
    type: ValueType
    values: np.ndarray  # NaN if blank. Days since 1970, 1 for yes, or a label's position
    labels: tuple[str, ...] = ()
    is_ordered: bool = False

    @property
    def blank(self) -> np.ndarray:
        return np.isnan(self.values)

    @property
    def texts(self) -> np.ndarray:
        """Of labels or numbers, with None for a blank."""
        codes, labels = np.nan_to_num(self.values, nan=-1), self.labels
        if self.type != "text":
            codes, found = level_codes(pd.Series(self.values))
            labels = tuple(found)
        return np.array([*labels, None], dtype=object)[codes.astype(np.intp)]


def labelled(cells: pd.Series) -> Operand:
    codes, labels = level_codes(cells)
    return Operand("text", np.where(codes < 0, np.nan, codes), tuple(labels))


def read_numbers(table: Table, name: str) -> np.ndarray:
    cells = table.column(name, "numeric").cells
    if cells.dtype == np.float32:  # in which 24.1 is not quite that
        cells = cells.astype(str).astype(float)
    return numbers(cells, name)


def read_labels(table: Table, name: str) -> Operand:
    """As yes or no, if it has no other labels."""
    found = labelled(table.column(name, "categorical").cells)
    meanings = [TRUTHS.get(label_key(label)) for label in found.labels]
    if not meanings or None in meanings:
        return found
    codes = np.nan_to_num(found.values, nan=-1).astype(np.intp)
    return Operand("truth", np.array([*meanings, np.nan])[codes])


def read_operand(table: Table, name: str, reading: int) -> Operand:
    """As the column looks. `reading` chooses between day first and month first."""
    column = table.column(name)
    if is_numeric(column.cells):
        values = read_numbers(table, name)
        if not (are_digit_dates(values) or reason_to_set_aside(name, column.cells) == "date"):
            return Operand("number", values)
    elif not column.is_date:
        return read_labels(table, name)
    return Operand("date", read_days(column.cells, name)[reading])


@lru_cache(maxsize=200_000)
def spelling_key(label: str) -> str:
    return label_key(plain(label).replace("–", "-"))


def same_labels(label: str, labels: Iterable[str]) -> list[bool]:
    """Which of a column's labels this one spells. Aa and AA are two genotypes."""
    label = among(label, labels := list(labels))
    key = spelling_key(label)
    same = [spelling_key(each) == key for each in labels]
    if any(map(is_genotype, (label, *compress(labels, same)))):
        return [each == label for each in labels]
    return same


def value_labels(table: Table, name: str) -> dict[str, str]:
    """What an SPSS or Stata file calls each code."""
    return {level_name(code): text for code, text in table.sheet.labels.get(name, {}).items()}


def vocabulary_of(table: Table, but: str | None = None) -> Vocabulary:
    """A column can be named without the unit that follows its name, if no other is alike."""
    names = [name for name in table.names if name != but]
    bare: dict[str, list[str]] = {}
    for name in filter(_UNIT.search, names):
        bare.setdefault(label_key(_UNIT.sub("", name)), []).append(name)

    def find(text: str) -> str | None:
        alike = bare.get(label_key(text), ())
        if (found := table.find(text)) and found != but:
            return found
        return alike[0] if len(alike) == 1 and label_key(text) else None

    @cache
    def keys(name: str) -> set[str]:
        own = [] if is_numeric(table.raw(name)) else level_codes(table.raw(name))[1]
        return set(map(spelling_key, [*own, *value_labels(table, name).values()]))

    return Vocabulary(names, find, lambda name, text: spelling_key(text) in keys(name))
