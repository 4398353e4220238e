"""The author's own words."""

from dataclasses import replace
from typing import Annotated, Any

from annotated_types import Predicate

from diagnostat.messages import Note
from diagnostat.options import kinds
from diagnostat.options.declared.table import READERS
from diagnostat.options.option import Option, Topic

_SHEET = replace(
    kinds.PATH, type=Annotated[Any, Predicate(kinds.is_table)], control="labels", entry=str
)

# fmt: off
LABELS = Option("labels", READERS, Topic.WORDS, _SHEET, Note("Names, units and order of levels"),
                Note("It is an xlsx or CSV sheet, such as the labels.xlsx among a run's results."))
OPTIONS = (
    LABELS,
    Option("write_labels", "inspect", Topic.COMMAND, replace(kinds.PATH, metavar="XLSX"),
           "A sheet of labels to write, for you to fill in"),
)
