"""How large a table may be. Each limit is checked before the memory is spent."""

from diagnostat.errors import DataError
from diagnostat.messages import Note

LIMITS = {
    "rows": 5_000_000,
    "columns": 100_000,
    "cells": 200_000_000,
    "bytes": 2_000_000_000,
    "characters in one line": 5_000_000,
    "bytes when unpacked": 1_000_000_000,
    "cells in one sheet": 30_000_000,
    "levels": 1_000,
}


def require_within(subject: str, count: int, unit: str) -> None:
    """`subject` is a `Note`, such as "The file"."""
    if count <= LIMITS[unit]:
        return
    less = Note("Keep only the rows and columns that you need.")
    name, remedy = {
        "rows": (Note("rows"), less),
        "columns": (Note("columns"), less),
        "cells": (Note("cells"), less),
        "bytes": (Note("bytes"), less),
        "characters in one line": (Note("characters in one line"), less),
        "bytes when unpacked": (Note("bytes when unpacked"), Note("Save the table as plain CSV.")),
        "cells in one sheet": (
            Note("cells in one sheet"),
            Note("Delete stray cells far from the table, or save it as CSV."),
        ),
        "levels": (Note("levels"), Note("Group its values or leave it out.")),
    }[unit]
    raise DataError(
        "{subject} has more than the limit of {limit:,} {unit}. {remedy}",
        subject=subject,
        limit=LIMITS[unit],
        unit=name,
        remedy=remedy,
    )


def require_shape(n_rows: int, n_columns: int) -> None:
    for count, unit in ((n_rows, "rows"), (n_columns, "columns"), (n_rows * n_columns, "cells")):
        require_within(Note("The table"), count, unit)
