"""Lists to pick from, which write a field's lines so that nobody has to type a name or a sign."""

from typing import Literal, NamedTuple


class Picker(NamedTuple):
    """A line is a column's name followed by the `parts`.

    A part is a `sign`, one of the column's `level`s, a `number` or `text`. Any other is written
    as it stands.
    """

    columns: Literal["all", "numbers", "categories", "grades"]  # grades are the outcome's labels
    parts: tuple[str, ...] = ()


PICKERS = {
    "order": Picker("grades"),
    "reference": Picker("categories", ("=", "level")),
    "per": Picker("numbers", ("=", "number")),
    "units": Picker("numbers", ("=", "text")),
    "cutoffs": Picker("numbers", ("sign", "number")),
    "validate_on": Picker("all", ("sign", "level")),
    "missing": Picker("all", ("=", "level")),
    "not_missing": Picker("all", ("=", "text")),
    "recode": Picker("all", ("=", "level", ":", "text")),
    "fill": Picker("all", ("=", "text")),
    "numeric": Picker("all"),
    "convert": Picker("numbers", ("=", "x*", "number")),
    "valid": Picker("numbers", ("=", "number", "..", "number")),
    "accept": Picker("all"),
}
NAMING_A_COLUMN = ("counts", "join_rows")  # typed fields, for which the columns are suggested
