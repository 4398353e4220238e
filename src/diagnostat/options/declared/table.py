"""The options for reading a table, and the answers to its questions."""

from dataclasses import replace

from diagnostat.messages import Note
from diagnostat.options import kinds
from diagnostat.options.option import Option, Topic

READERS = "study regress markers importance resample predict validate update inspect"
# fmt: off
_SHEET = kinds.ValueKind(str | int, Note("a name or a number"), "NAME")
_DECIMAL = replace(kinds.one_of(Note("decimal mark"), {".": "1.5", ",": "1,5"}), metavar="MARK")
_CENSORED = kinds.one_of(Note("rule for `censored`"), {
    "limit": Note("As the limit"), "half": Note("As half the limit"), "missing": Note("As missing"),
})
_NAMED_COLUMN = replace(kinds.COLUMN, control="text")  # typed, as the table may be unread
_EXPRESSIONS = replace(kinds.entries("CONDITION"), has_commas=False)

OPTIONS = (
    Option("sheet", READERS, Topic.READING, _SHEET, Note("Sheet"),
           Note("Its name or number, in a workbook.")),
    Option("header_row", READERS, Topic.READING, kinds.count(0), Note("Row of column names"),
           Note("0 if there is none.")),
    Option("encoding", READERS, Topic.READING, kinds.NAME, Note("Text encoding"),
           Note("Such as utf-8, gbk or big5.")),
    Option("separator", READERS, Topic.READING, replace(kinds.TEXT, metavar="CHAR"),
           Note("Field separator"), Note("One character, or tab.")),
    Option("decimal", READERS, Topic.READING, _DECIMAL, Note("Decimal mark")),
    Option("censored", READERS, Topic.READING, _CENSORED, Note("Reading of a cell like <0.5")),
    Option("missing", READERS, Topic.READING, kinds.MARKS, Note("More marks for a missing value"),
           examples=("999", Note("age=999")), is_repeatable=True),
    Option("not_missing", READERS, Topic.READING, kinds.MARKS, Note("Marks to keep as values"),
           examples=("NA", "region=NA"), is_repeatable=True),
    Option("short_rows", READERS, Topic.READING, kinds.SWITCH,
           Note("Fill rows that end early with blanks"), default=False),

    Option("rename", READERS, Topic.ANSWERS, kinds.entries("OLD=NEW"), Note("Columns to rename"),
           Note("The table's name, then the new one."), examples=(Note("ALB=albumin"),),
           is_repeatable=True),
    Option("recode", READERS, Topic.ANSWERS, kinds.entries("COL=OLD:NEW"),
           Note("Values to read as others"), examples=(Note("protein=trace:1"),),
           is_repeatable=True),
    Option("fill", READERS, Topic.ANSWERS, kinds.entries("COL=VALUE"), Note("What a blank means"),
           examples=(Note("packs=0 if smoker=no"),), is_repeatable=True),
    Option("numeric", READERS, Topic.ANSWERS, kinds.entries(),
           Note("Columns of numbers with stray text"), Note("The text is read as missing."),
           is_repeatable=True),
    Option("convert", READERS, Topic.ANSWERS, kinds.entries("COL=RULE"), Note("Units to convert"),
           examples=(Note("temp=(x-32)/1.8 if x>60"),), is_repeatable=True),
    Option("valid", READERS, Topic.ANSWERS, kinds.entries("COL=LOW..HIGH"), Note("Valid ranges"),
           Note("Other values are missing. Either end is optional."),
           examples=(Note("height=100..230"),),
           is_repeatable=True),
    Option("derive", READERS, Topic.ANSWERS, replace(_EXPRESSIONS, metavar="NAME=FORMULA"),
           Note("Columns to work out"), Note("A saved model works them out again."),
           examples=(Note("NLR=neutrophils/lymphocytes"), Note("days=days(surgery, last_visit)")),
           is_repeatable=True),
    Option("where", READERS, Topic.ANSWERS, _EXPRESSIONS,
           Note("Inclusion criteria"), Note("The flow chart counts those whom each excludes."),
           examples=(Note("age>=18"), Note("stage in (II, III)")), is_repeatable=True),
    Option("counts", READERS, Topic.ANSWERS, _NAMED_COLUMN, Note("Column of patient counts"),
           Note("It says how many patients each row stands for.")),
    Option("join_rows", READERS, Topic.ANSWERS, _NAMED_COLUMN,
           Note("Identifier whose rows to join"), Note("Each column keeps its first value.")),
    Option("accept", READERS, Topic.ANSWERS, kinds.entries(),
           Note("Columns that are right as they are"), is_repeatable=True),
)
