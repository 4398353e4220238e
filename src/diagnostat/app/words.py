"""The pages' own words. They stand here, not in the templates, to be translated like the rest."""

from functools import reduce

from diagnostat.app.label_editor import EditorLine
from diagnostat.messages import Note
from diagnostat.options.option import Option
from diagnostat.wording.fact_titles import FACTS

# Every page
SKIP = Note("Skip to the content")
HOME = Note("Start and earlier runs")
STEPS = Note("Steps")
STEP_TITLES = (Note("Your table"), Note("Your goal"), Note("Details"), Note("Results"))
PRIVATE = Note("Nothing leaves this computer. Your tables and results are kept in this folder:")
BUSY = Note("One moment…")
BACK = Note("Back to the start")
ERRORS = {
    400: Note("Something was missing from the form. Go back, and fill it in again."),
    404: Note("There is no such page. If it was a run, it has been deleted."),
    409: Note("The table was read again in another tab. Open the run again from the start."),
    500: Note("That did not work. Check that the disk has free space, and try again."),
}

# The first page
HEADLINE = Note("From a table of patients to a model that you can publish")
OPEN_TABLE = Note("Open a table")
FORMATS = Note("Excel, CSV, SPSS, Stata or SAS, with one row for each patient.")
DROP = Note("Or drop the file here.")
EXAMPLE = Note("Try the example")
EXAMPLE_ABOUT = Note("412 patients with liver disease. Who has cirrhosis?")
USE_MODEL = Note("Use a saved model")
USE_MODEL_ABOUT = Note("For one patient, or for a table of new patients.")
EARLIER = Note("Earlier runs")
NO_RUNS = Note("Your runs will be listed here, and will still be here after a restart.")
RUN_COLUMNS = (Note("Name"), Note("Analysis"), Note("File"), Note("Started"), Note("Status"))
TABLE_ONLY = Note("Table opened")
STATES = {
    "draft": Note("Not run yet"),
    "working": Note("Running"),
    "asked": Note("Waiting for your answers"),
    "refused": Note("Needs a change"),
    "cancelled": Note("Cancelled"),
    "failed": Note("Stopped unexpectedly"),
    "interrupted": Note("Interrupted"),
    "done": Note("Finished"),
}
WAITING = Note("Waiting its turn")
RUN_NAME, RENAME, SAVE = Note("A name for this run"), Note("Rename"), Note("Save")
RUN_NAME_ABOUT = Note("Optional. What you changed is listed beside it in any case.")
DELETE = Note("Delete")
DELETE_TITLE = Note("Delete this run?")
DELETE_ABOUT = Note(
    "Its results and its copy of the data will be removed for good. Your own file is not "
    "touched, and other runs keep their own copies."
)
KEEP = Note("Keep it")

# A saved model
FROM_RUN = Note("From an earlier run")
FROM_FILE = Note("From a model.zip file")
ONE_PATIENT = Note("One patient")
ONE_PATIENT_ABOUT = Note("Type the patient's values into a calculator.")
MANY_PATIENTS = Note("A table of patients")
MANY_PATIENTS_ABOUT = Note("Predict for each of them, or validate or adapt the model.")
NO_MODEL = Note("Choose a saved model, or open its file.")
MADE_BY = {"study": Note("Model"), "update": Note("Updated model")}
MODEL_USED, MODEL_MADE = Note("The model used"), Note("The model made")
MODEL_FACTS = {
    "file": Note("File"),
    "origin": Note("Source"),
    **FACTS,
}
MATCH = Note("Match your table to the model")
MATCH_ABOUT = Note(
    "Your file stays as it is. Likely matches are chosen already, but check each one: a wrong "
    "match gives wrong risks that look right."
)
MATCH_COLUMNS = (Note("The model's column"), Note("Your column"))
MATCH_LEVELS = (Note("Your value"), Note("The model's level"))
MANY_NEXT = Note("Predict for a table of patients, or validate")
OTHER_MODEL = Note("Use another model")

# The table
CHECK = Note("Check that each column was read as you meant it.")
COLUMN_HEADS = (
    *(Note("Column"), Note("Read as"), Note("Distribution")),
    *(Note("Its values"), Note("Blanks")),
)
TYPES = {
    "numeric": Note("Number"),
    "binary": Note("Two categories"),
    "categorical": Note("Categories"),
    "date": Note("Date"),
    "text": Note("Free text"),
    "empty": Note("Empty"),
    "ambiguous": Note("Unclear"),
}
WILL_ASK = Note("You may be asked about this column.")
AS_ANSWERED = Note("The values are shown as your answers leave them:")
READ_NOTES = Note("Notes on the reading")
READ_OTHERWISE = Note("Read the file another way")
READ_AGAIN = Note("Read it again")
SHAPING, NO_SHAPING = Note("Inclusion criteria and new columns"), Note("None so far")
PICK_RECIPE, NEW_NAME = Note("Choose what to work out…"), Note("New name")
APPLY = Note("Apply to the table")
APPLY_ABOUT = Note("A new column can then be the outcome, the follow-up time or a predictor.")
UNREADABLE = Note("This file could not be read")
ANOTHER_FILE = Note("Open another file")
FIND = Note("Find a column")
NONE_FOUND = Note("No column has that in its name.")
PREVIOUS, NEXT = Note("Previous page"), Note("Next page")
CONTINUE = Note("Continue")

# The goal and its form
WHAT = Note("What do you want to do?")
WITH_TABLE, WITH_MODEL = Note("Analyse this table"), Note("Bring a saved model to this table")
WITH_PAPER = Note("Or start from the kind of paper that you are writing")
PAPER_SETTINGS = Note("Its usual settings are filled in, and you can change any of them.")
CHOOSE, AUTOMATIC, NO_COLUMN = Note("Choose…"), Note("Automatic"), Note("None chosen")
DEFAULT_MODEL = Note("Default: the short equation")
SELECTED_MODEL = Note("Default: regression on the selected variables")
NO_SELECTION = Note("No separate selection")
SEVERAL_MODELS = Note("Compare several, and keep the best…")
TICK_MODELS = Note("Tick the models to compare.")
NO_SPLIT = Note("Default: cross-validation, with no split")
FINAL_MODEL = Note("Default: the final model")
PICK_COLUMN, PICK_GRADE = Note("Choose a column…"), Note("Add the next grade…")
NEXT_MODEL = Note("Start the next model")
PICK_STATUS = Note("Add one of the outcome's values…")
VALUE, SIGN, ADD_ANOTHER = Note("Value"), Note("Comparison"), Note("Add another")
BY_FORMULA = Note("The formula below names the predictors. Empty it to tick them here instead.")
ASK_ME = Note("Ask me if it is unclear")
ALL, NONE = Note("Tick all"), Note("Untick all")
OPTIONAL = Note("The defaults are enough for most studies. Open these only if you need them.")
YOUR_ANSWERS = Note("Your earlier answers")
ANSWERS_ABOUT = Note("Untick an answer to be asked again.")
RUN = Note("Run the analysis")
KEEPS_EARLIER = Note("This makes a new run. The earlier results are kept.")
CANNOT_RUN = Note("The analysis needs a change")

LABELS_ABOUT = Note(
    "Fill in only what the report should print differently. Give the follow-up time's unit as "
    "days, weeks, months or years. The level with the order 1 is the reference."
)
LABELS_CUT = Note("Only the first columns are listed. Name the others in a sheet.")
LABEL_HEADS = (
    Note("In the table"),
    Note("Name to print"),
    Note("Unit to print"),
    Note("Order of levels"),
)
LABEL_SHEET = Note("Or open a sheet that you filled in")
LABEL_SHEET_ABOUT = Note(
    "Such as the labels.xlsx among a run's results. It fills in the list above."
)

# Questions and progress
QUESTIONS = Note("Please settle this first")
QUESTIONS_ABOUT = Note("The table can be understood in more than one way, and only you know which.")
MEND_FILE = Note("This needs a change to the file. Correct it, then open it again.")
CHANGE = Note("Change the options")
STARTING = Note("Starting")
MAY_LEAVE = Note("You can leave this page or reload it. The run goes on until you cancel it.")
CANCEL = Note("Cancel the run")
UNREACHABLE = Note("diagnostat is no longer running. Start it again, and open the new address.")
WHY_STOPPED = {
    "cancelled": Note("You cancelled this run. Its table and options are kept."),
    "failed": Note(
        "The process that did this run ended before it had finished. If memory was short, close "
        "other programs or use fewer columns. Your table and options are kept."
    ),
    "interrupted": Note("diagnostat was closed during this run. Its table and options are kept."),
}
WENT_WRONG = Note(
    "Something went wrong inside diagnostat. Your table and options are kept. If it happens "
    "again, please report it with the details below."
)
AGAIN = Note("Run it again")
DETAILS = Note("Technical details, for a bug report")

# Results
DOWNLOAD, THEN = Note("Download, with no patient's row"), Note("What next")
PAGES = {
    "report.html": Note("The report"),
    "validation.html": Note("The report"),
    "calculator.html": ONE_PATIENT,
}
DOWNLOADS = {
    "report.docx": Note("Report for Word"),
    "validation.docx": Note("Report for Word"),
    "model.zip": Note("Model, to use again"),
    "calculator.html": Note("Calculator, as a web page"),
    "labels.xlsx": Note("Sheet of names and units, to fill in"),
}
PATIENT_DOWNLOADS = {
    "predictions.csv": Note("Predictions, for Excel"),
    "resampled.csv": Note("Balanced table, for Excel"),
    "held_out.csv": Note("Each patient's held-out prediction"),
    "flagged_rows.csv": Note("Rows to check"),
    "cohorts.csv": Note("Each row's cohort"),
}
FIGURES, SHAREABLE = Note("All the figures"), Note("All that can be shared, as one zip file")
EVERYTHING = Note("Everything, with patients' rows, as one zip file")
OLD_MODEL = Note(
    "An earlier release made this model, which can reveal something of single patients. Run it "
    "again before you share it."
)
WITH_PATIENTS = Note("Download, with patients' rows")
WITH_PATIENTS_ABOUT = Note(
    "These can hold record numbers and diagnoses. Guard them as you do the table itself."
)
FULL_WINDOW = Note("Open in its own tab")
RERUN = Note("Change and run again")
RELABEL = Note("Change the names and units, and run again")
TRANSLATE = Note("Run again for a report in this page's language")
ANOTHER = Note("Analyse this table another way")
USE_THIS = Note("Use the model on new patients")
COMMAND = Note("The command that repeats this run")
COPY, COPIED = Note("Copy"), Note("Copied")


def too_large(limit: int) -> Note:
    return Note(
        "This file is larger than {limit} MB. Keep only the rows and columns that you need.",
        limit=limit // 1_000_000,
    )


def run_number(number: int) -> Note:
    return Note("Run {number}", number=number)


def in_queue(count: int) -> Note:
    return Note("Waiting for {count} earlier run{count:plural} to finish", count=count)


def shape(rows: int, count: int) -> Note:
    return Note("{rows:,} rows, {count:,} columns", rows=rows, count=count)


def spread(low: str, median: str, high: str) -> Note:
    return Note("{low} to {high}, median {median}", low=low, high=high, median=median)


def more_levels(count: int) -> Note:
    return Note("and {count} more", count=count)


def set_aside(why: str) -> Note:
    return Note("Not used as a predictor: {why}", why=why)


def page_of(page: int, count: int) -> Note:
    return Note("Page {page} of {count}", page=page, count=count)


def sets_horizon(times: float | list[float]) -> Note:
    shown = ", ".join(f"{each:g}" for each in (times if isinstance(times, list) else [times]))
    return Note("This sets `horizon` to {times}. You can change it in the options.", times=shown)


def splits(chosen: object) -> dict[float, Note]:
    """By the share to validate on: the usual ones, and any other that an earlier run had."""
    shares = [0.3, 0.2, *([chosen] if isinstance(chosen, float) else [])]
    return {
        share: Note("Split at random, {ratio}", ratio=f"{10 - 10 * share:.3g}:{10 * share:.3g}")
        for share in shares
    }


def guidance(field: Option) -> str:
    """What stands under a field."""
    if field.kind.control != "lines":
        return field.help
    how = Note("One on each line.")
    if field.examples:
        examples = reduce(
            lambda a, b: Note("{first} or {second}", first=a, second=b), field.examples
        )
        how = Note("One on each line, such as {examples}.", examples=examples)
    return Note("{how} {help}", how=how, help=field.help) if field.help else how


def label_cell(line: EditorLine, heading: str) -> Note:
    """For a screen reader."""
    title = f"{line.row.source} = {line.row.level}" if line.row.level else line.title
    return Note("{name}: {level}", name=title, level=heading)


def keep_file(name: str) -> Note:
    return Note("Keep using {name}", name=name)
