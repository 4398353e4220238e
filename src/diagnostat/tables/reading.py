"""The one way in for every table, from a file or a data frame."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from diagnostat.errors import DataError, listing, require_choice
from diagnostat.messages import Note
from diagnostat.tables.files.delimited import read_delimited
from diagnostat.tables.files.sheet import Sheet
from diagnostat.tables.files.typed import STATISTICAL, from_frame, read_parquet, read_statistical
from diagnostat.tables.files.workbook import read_workbook
from diagnostat.tables.limits import require_within
from diagnostat.tables.roles.names import is_unnamed, named_as_identifier
from diagnostat.tables.source import Marks, TableFile
from diagnostat.tables.typing.cells import label_key, level_name
from diagnostat.tables.typing.columns import Column, type_column

TableLike: TypeAlias = pd.DataFrame | TableFile | str | Path  # a Polars frame works too
Names = str | Sequence[str] | None
_HISTORY = "diagnostat"  # the key in a frame's `attrs` that tells how it was read


@dataclass(frozen=True)
class Table:
    """A table whose columns are typed only when asked for, so a messy one harms no other."""

    sheet: Sheet
    options: TableFile
    history: dict[str, Any]  # column -> its notes and unit, if `to_frame` typed it before

    @property
    def names(self) -> list[str]:
        return list(self.sheet.cells.columns)

    def __len__(self) -> int:
        return len(self.sheet.cells)

    @cached_property
    def _spellings(self) -> dict[str, set[str]]:
        spellings: dict[str, set[str]] = {}
        for name in self.names:
            spellings.setdefault(_name_key(name), set()).add(name)
        return spellings

    def find(self, name: str) -> str | None:
        """The column that `name` means, allowing for case and spaces if only one fits."""
        if name in self.sheet.cells.columns:
            return name
        found = self._spellings.get(_name_key(name), set())
        return next(iter(found)) if len(found) == 1 else None

    def require(self, names: Iterable[str]) -> list[str]:
        found = [self.find(name) or name for name in names]
        for name in found:
            if name not in self.sheet.cells.columns:
                require_choice("column", name, self.names)
        return list(dict.fromkeys(found))

    def raw(self, name: str) -> pd.Series:
        cells = self.sheet.cells[name]
        if isinstance(cells, pd.DataFrame):
            places = self.sheet.positions or range(1, len(self.names) + 1)
            at = [str(n) for n, each in zip(places, self.names, strict=True) if each == name]
            raise DataError(
                f"The header has {name!r} in columns {', '.join(at[:-1])} and {at[-1]}. Give each "
                "its own name."
            )
        return cells

    def column(self, name: str, kind: str | None = None, levels: Collection[str] = ()) -> Column:
        """A column typed as it looks, or as `kind` demands. `levels` are those a model knows."""
        cells = self.raw(name)
        try:
            column = type_column(name, cells, self.sheet, self.options, kind)
        except DataError:
            # 1042 beside A1043 is no ambiguity in an identifier, nor is a remark in a margin.
            if kind or not (named_as_identifier(name) or is_unnamed(name)):
                raise
            column = type_column(name, cells, self.sheet, self.options, "text")
        if name in self.history:
            notes, unit = self.history[name]
            column = replace(column, notes=(*notes, *column.notes), unit=unit)
        labels = {level_name(code): text for code, text in self.sheet.labels.get(name, {}).items()}
        codes = list(map(level_name, column.cells.dropna().unique())) if labels else []
        labelled = [code for code in codes if code in labels]
        if not labelled or kind == "numeric" or (levels and set(labelled) <= set(levels)):
            return column
        if kind is None and column.cells.dtype.kind in "iuf" and 2 * len(labelled) < len(codes):
            found = listing(f"{code} = {labels[code]}" for code in labelled)
            note = Note(
                "{name!r} stays numeric, as few of its values have labels: {found}.",
                name=name,
                found=found,
            )
            return replace(column, notes=(*column.notes, note))
        texts = column.cells.map(level_name, na_action="ignore").astype(object)
        named = texts.map(lambda code: labels.get(code, code), na_action="ignore")
        column = type_column(name, named, self.sheet, self.options, "categorical")
        return replace(column, cells=column.cells.astype("category"))

    def written(self) -> pd.DataFrame:
        """Every cell as the file has it; a frame's cells as they are. Rows count from 0."""
        cells = self.sheet.cells if self.sheet.written is None else self.sheet.written
        return cells.reset_index(drop=True)

    def to_frame(
        self, categorical: Sequence[str] = (), exclude: Sequence[str] = (), strict: bool = True
    ) -> pd.DataFrame:
        """Every column typed. Unless `strict`, one that cannot be typed is left as it is."""
        coded, typed, history = self.require(categorical), {}, {}
        left_out = self.require(exclude)
        for name in (name for name in self.names if name not in left_out):
            try:
                column = self.column(name, "categorical" if name in coded else None)
            except DataError:
                if strict:
                    raise
                column = Column(self.raw(name))
            cells = column.cells.astype("category") if name in coded else column.cells
            typed[name] = cells.array
            if column.notes:
                history[name] = [list(column.notes), column.unit]
        frame = pd.DataFrame(typed, copy=False)
        # What a later analysis of this frame must know, in a form that Parquet can store.
        options = asdict(self.options.marks) | ({} if strict else {"decimal": self.options.decimal})
        frame.attrs[_HISTORY] = {
            "notes": list(self.sheet.notes),
            "columns": history,
            "options": options,
            "separator": self.sheet.separator,
            "decimals": sorted(self.sheet.decimals),
        }
        return frame


def as_names(names: Names) -> list[str]:
    """One name, several or none, as a list without repeats."""
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names)))


def _name_key(name: str) -> str:
    return re.sub(r"[_.]", "", label_key(name))


def open_table(
    table: TableLike | Table, verbatim: bool = False, marks: Marks | None = None
) -> Table:
    """Find the table in a file, or take a frame. With `verbatim`, keep its text for `written`."""
    if isinstance(table, Table):
        return table
    if not isinstance(table, str | os.PathLike):
        past = getattr(table, "attrs", {}).get(_HISTORY, {})
        sheet = replace(
            from_frame(table),
            notes=tuple(past.get("notes", ())),
            separator=past.get("separator"),
            decimals=frozenset(past.get("decimals", ())),
        )
        sheet.cells.attrs = {}  # pandas copies these at every step
        options = TableFile("", **past.get("options", {})).with_marks(marks or Marks())
        return Table(sheet, options, past.get("columns", {}))
    source = table if isinstance(table, TableFile) else TableFile(os.fspath(table))
    source = source.with_marks(marks or Marks())
    sheet = _read_sheet(source, verbatim)
    if sheet.cells.empty:
        raise DataError("The table has a header but no rows. Export it again.")
    if sheet.decimals == {","} and not source.decimal:
        sheet = replace(sheet, notes=(*sheet.notes, Note("Commas were read as decimal marks.")))
    return Table(sheet, source, {})


def _read_sheet(source: TableFile, verbatim: bool) -> Sheet:
    path = Path(source)
    if not path.is_file():
        raise DataError(f"There is no file {str(path)!r}. Check its name and folder.")
    require_within("The file", path.stat().st_size, "bytes")
    with path.open("rb") as file:
        start = file.read(4)
    # Hospital systems name text files .xls, so the content decides where it can.
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return read_workbook(source, verbatim)
    if source.sheet is not None:
        raise DataError(f"{str(path)!r} is not a workbook, so it has no sheets. Leave out --sheet.")
    if path.suffix.lower() in STATISTICAL:
        return read_statistical(source, verbatim)
    if path.suffix.lower() in (".parquet", ".pq"):
        return read_parquet(source)
    return read_delimited(source, verbatim)


def read_table(
    path: TableLike, *, categorical: Names = None, exclude: Names = None, **options: Any
) -> pd.DataFrame:
    """Read a CSV, Excel, SPSS, Stata, SAS or Parquet file, however it was saved.

    `options` are the fields of `TableFile`: sheet, encoding, separator, header_row, decimal,
    missing, not_missing, censored and short_rows. Columns named in `categorical` are labels even
    if they look like numbers. An ambiguous column is an error unless `exclude` drops it; an
    analysis that is given the path itself minds only the columns that it uses.
    """
    if options:
        path = replace(path if isinstance(path, TableFile) else TableFile(path), **options)
    return open_table(path).to_frame(as_names(categorical), as_names(exclude))
