"""The answers that make one row of a patient's several."""

from dataclasses import replace

from diagnostat.messages import Note
from diagnostat.options import kinds
from diagnostat.options.declared.table import READERS
from diagnostat.options.option import Option, Topic

OF_ROWS = ("counts", "join_rows", "one_row_per", "imputed")  # all that say which rows are one
_KEYED = replace(kinds.TEXT, metavar="COL")
# fmt: off
OPTIONS = (
    Option("one_row_per", READERS, Topic.ANSWERS, _KEYED, Note("Identifier to count once"),
           Note("Each patient has the values in the first row, and the whole follow-up."),
           examples=(Note("id by visit"),)),
    Option("imputed", READERS, Topic.ANSWERS, _KEYED, Note("Column that numbers imputed copies"),
           Note("Without an identifier, rows are matched by their order."),
           examples=(".imp by .id",)),
)
