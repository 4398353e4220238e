"""Lists to pick from, which write a field's lines so that nobody has to type a name or a sign."""

from typing import Literal, NamedTuple

from diagnostat.messages import Note


class Picker(NamedTuple):
    """A line is a column's name followed by the `parts`.

    A part is a `sign`, a criterion's `test`, one of the column's `level`s, a `number` or
    `text`. Any other is written as it stands.
    """

    columns: Literal["all", "numbers", "categories", "grades"]  # grades are the outcome's labels
    parts: tuple[str, ...] = ()
    is_list: bool = False  # each column that is picked joins the last line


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
    "adjust": Picker("all", is_list=True),
    "subgroup": Picker("all"),
    "competing": Picker("grades"),
    "where": Picker("all", ("test", "level")),
}
# What a recipe asks for: the kind of column, or a value to type; and the prompt.
SLOTS = {
    "number": ("number", Note("Choose a column…")),
    "column": ("any", Note("Choose a column…")),
    "value": ("value", Note("Value")),
    "start": ("date", Note("Start date…")),
    "end": ("date", Note("End date…")),
    "event": ("date", Note("Event's date…")),
    "visit": ("date", Note("Last visit…")),
}
# Formulas for `derive`, with their slots in braces.
RECIPES = {
    "{number}/{number}": Note("The ratio of two columns"),
    "{number}-{number}": Note("The difference of two columns"),
    "{number}*{number}": Note("The product of two columns"),
    "{number}>={value}": Note("Whether a number reaches a cut-off"),
    "cut({number},{value})": Note("A number in bands, at cuts such as 40, 60"),
    "ln({number})": Note("The natural logarithm"),
    "days({start},{end})": Note("Days from one date to another"),
    "months({start},{end})": Note("Months from one date to another"),
    "years({start},{end})": Note("Years from one date to another"),
    "months({start},first({event},{visit}))": Note(
        "Months to the event's date, or else the last visit"
    ),
    "first({column},{column})": Note("The first of two columns that is recorded"),
    "not(blank({column}))": Note("Whether a column is recorded, such as a date of death"),
}
NAMING_A_COLUMN = ("counts", "join_rows")  # typed fields, for which the columns are suggested
