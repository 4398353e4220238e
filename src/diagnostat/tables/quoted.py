"""The cells that answers quote: finding them, and keeping one patient's text out of results."""

import hashlib
import re
import zlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from diagnostat.messages import Note
from diagnostat.tables.reading import Table
from diagnostat.tables.roles.names import named_as_identifier
from diagnostat.tables.roles.rare import FEWEST_PATIENTS, SMALLEST_COHORT, may_be_personal
from diagnostat.tables.typing.cells import label_key, level_name
from diagnostat.tables.typing.variables import is_numeric, level_codes

_WITHHELD = re.compile(r"\(withheld ([0-9a-f]{2})?[0-9a-f]{8}\)")
_ROUNDS = 10_000  # of hashing, to slow down whoever tries a list of names
QUOTING = ("missing", "not_missing", "recode", "fill")


class Quote(NamedTuple):
    """An entry, split around the cell that it quotes."""

    column: str | None  # None for a mark that is for every column
    before: str
    label: str
    after: str = ""


def column_and_rule(table: Table, entry: str) -> tuple[str, str] | None:
    """A column's name may itself hold an equals sign."""
    for sign in re.finditer("=", entry):
        if name := table.find(entry[: sign.start()].strip()):
            return name, entry[sign.end() :].strip()
    return None


def quote_in(table: Table, keyword: str, entry: str) -> Quote | None:
    """None if the entry quotes no cell of this table."""
    if not (found := column_and_rule(table, entry)):
        return Quote(None, "", entry) if keyword in ("missing", "not_missing") else None
    name, rule = found
    if keyword == "recode":
        old, _, new = rule.rpartition(":")
        return Quote(name, f"{name}=", old.strip(), f":{new}") if old else None
    if keyword == "fill":
        value, _, condition = rule.partition(" if ")
        gate = column_and_rule(table, condition)
        return gate and Quote(gate[0], f"{name}={value} if {gate[0]}=", gate[1])
    return Quote(name, f"{name}=", rule)


def rows_with(table: Table, name: str, label: str) -> np.ndarray:
    """Where a column has this label, or the code that the file labels so."""
    cells, labels = table.raw(name), table.sheet.labels.get(name, {})
    label = disclosed(table, name, label)
    codes = [level_name(code) for code in labels if label_key(labels[code]) == label_key(label)]
    if cells.dtype.kind in "iuf":
        numbers = np.array(pd.to_numeric([label, *codes], errors="coerce"), dtype=float)
        single = numbers[abs(numbers) < 2**24].astype(np.float32)  # 99.9 as a float
        return cells.isin([*numbers[~np.isnan(numbers)], *single.tolist()]).to_numpy()
    wanted, (places, levels) = set(map(label_key, [label, *codes])), level_codes(cells)
    return np.array([*(label_key(level) in wanted for level in levels), False])[places]


def columns_with(table: Table, label: str) -> list[str]:
    """The columns of text that have this label."""
    names = table.sheet.cells.columns.drop_duplicates(keep=False)
    return [n for n in names if not is_numeric(table.raw(n)) and rows_with(table, n, label).any()]


@lru_cache(maxsize=10_000)
def withheld(label: str) -> str:
    """A code that finds this text again in a table that has it, and cannot be read back."""
    digest = hashlib.pbkdf2_hmac("sha256", label_key(label).encode(), b"diagnostat", _ROUNDS)
    return f"(withheld {digest[:4].hex()})"


def withheld_among_many(label: str) -> str:
    """For an identifier. A quick first byte spares hashing all of a long column slowly."""
    return withheld(label).replace(" ", f" {_first_byte(label)}")


@lru_cache(maxsize=200_000)
def _first_byte(label: str) -> str:
    return f"{zlib.crc32(label_key(label).encode()) % 256:02x}"


def is_withheld(label: str) -> bool:
    return _WITHHELD.fullmatch(label) is not None


def among(label: str, labels: Iterable[str]) -> str:
    """The one of `labels` that a `withheld` code stands for; otherwise the label itself."""
    if not (code := _WITHHELD.fullmatch(label)):
        return label
    if code[1]:
        likely = (each for each in labels if _first_byte(each) == code[1])
        return next((each for each in likely if withheld_among_many(each) == label), label)
    return next((each for each in labels if _is_code_of(label, each)), label)


def _is_code_of(code: str, label: str) -> bool:
    return may_be_personal(label) and withheld(label) == code


def disclosed(table: Table, name: str, label: str) -> str:
    if not _WITHHELD.fullmatch(label):
        return label
    labels = table.sheet.labels.get(name, {}).values()
    return among(label, [*level_codes(table.raw(name))[1], *labels])


def shown(label: str) -> str:
    """A quoted cell as a report gives it."""
    return Note("(text withheld for privacy)") if _WITHHELD.fullmatch(label) else label


def disclosed_marks(table: Table, entries: Iterable[str]) -> list[str]:
    """Entries of `missing` or `not_missing`, with the text that this table has for each code."""
    marks = []
    for entry in entries:
        found = column_and_rule(table, entry) if _WITHHELD.search(entry) else None
        marks.append(f"{found[0]}={disclosed(table, *found)}" if found else entry)
    return marks


def without_private_text(table: Table, answers: Mapping[str, Any]) -> dict[str, Any]:
    """The same answers, with a `withheld` code for any text that only one or two patients have."""
    own_words = {entry.rpartition(":")[2].strip() for entry in answers.get("recode", ())}
    return {
        keyword: [safe for entry in value for safe in _safe(table, keyword, entry, own_words)]
        if keyword in QUOTING and len(table) >= SMALLEST_COHORT
        else value
        for keyword, value in answers.items()
    }


def _safe(table: Table, keyword: str, entry: str, own_words: set[str]) -> list[str]:
    quote = quote_in(table, keyword, entry)
    if not quote or quote.label in own_words or _WITHHELD.fullmatch(quote.label):
        return [entry]
    if not may_be_personal(quote.label):
        return [entry]
    names = [quote.column] if quote.column else columns_with(table, quote.label)
    if not names:
        return [entry]
    rows = np.any([rows_with(table, name, quote.label) for name in names], axis=0)
    # Text that this table lacks may be a patient's from an earlier one. A condition is a level.
    if patients_among(table, rows) >= FEWEST_PATIENTS or (keyword == "fill" and not rows.any()):
        return [entry]
    code = withheld(quote.label)
    return [f"{quote.before or f'{name}='}{code}{quote.after}" for name in names]


def patients_among(table: Table, rows: np.ndarray) -> int:
    """At least how many patients these rows are of."""
    cells = table.sheet.cells
    keys = cells.loc[rows, list(map(named_as_identifier, cells.columns))]
    return int(min([rows.sum(), *filter(None, keys.nunique())]))
