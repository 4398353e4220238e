"""Options that say what part each column plays."""

from dataclasses import replace

from diagnostat.families.facts import Feature
from diagnostat.families.known import FAMILIES, supporting
from diagnostat.messages import Note
from diagnostat.options import kinds
from diagnostat.options.option import Option, Topic

_FITTING = "study regress markers importance resample"
_TICKED = replace(kinds.COLUMNS, control="predictors")
_RENAMED = Note("Only if it has another name in this table.")


def _family(feature: Feature | None = None) -> kinds.ValueKind:
    names = supporting(feature) if feature else FAMILIES
    return kinds.one_of(Note("family"), {name: FAMILIES[name].label for name in names})


# fmt: off
OPTIONS = (
    Option("outcome", "study regress markers resample", Topic.MAIN, kinds.COLUMN, Note("Outcome"),
           Note("The column that you want to predict."), is_required=True, is_role=True),
    Option("outcome", "importance", Topic.MAIN, kinds.COLUMN, Note("Outcome"),
           Note("The column that you want to predict."), is_required=True, is_role=True,
           python_name="y"),
    Option("outcome", "validate update", Topic.COLUMNS, kinds.COLUMN, Note("Outcome"), _RENAMED),
    Option("outcome", "inspect", Topic.MAIN, kinds.COLUMN, Note("Outcome"),
           "It is checked too, and leaks are looked for."),
    Option("event", "study regress markers importance inspect", Topic.MAIN, kinds.LABEL,
           Note("Label of a case"), Note("The value that means that the patient has the outcome.")),
    Option("event", "resample", Topic.IMPLIED, kinds.LABEL, Note("Label of a case"),
           "It is not needed, since the rarer class is the one that grows."),
    Option("predictors", "study regress importance resample inspect", Topic.MAIN, _TICKED,
           Note("Predictors"), Note("Keep only what is known at the time of the prediction.")),
    Option("predictors", "markers", Topic.MAIN, _TICKED, Note("Markers to judge")),
    Option("exclude", f"{_FITTING} inspect", Topic.IMPLIED, kinds.COLUMNS,
           "Columns to leave out", is_repeatable=True),
    Option("family", "study regress inspect", Topic.KIND, _family(), Note("Kind of outcome")),
    Option("family", "importance", Topic.METHOD, _family("importance"), Note("Kind of outcome")),
    Option("family", "resample", Topic.COLUMNS, _family("classifiers"), Note("Kind of outcome")),
    Option("order", "study regress inspect", Topic.KIND, kinds.entries("LOW,MID,HIGH"),
           Note("Order of the grades"), Note("The lowest comes first.")),
    Option("time", "study regress markers inspect", Topic.KIND, kinds.COLUMN,
           Note("Follow-up time"), Note("Only for a survival outcome."), is_role=True),
    Option("time", "validate update", Topic.COLUMNS, kinds.COLUMN, Note("Follow-up time"),
           _RENAMED),
    Option("horizon", "study inspect", Topic.KIND, kinds.TIMES,
           Note("Time to give risks for"),
           Note("In the units of the follow-up time, such as 12, 36, 60.")),
    Option("horizon", "markers", Topic.KIND, kinds.TIMES, Note("Time to judge the markers at"),
           Note("In the units of the follow-up time, such as 12, 36, 60.")),
    Option("competing", "study regress markers inspect", Topic.KIND,
           replace(kinds.MARKS, metavar="LABEL", has_commas=False), Note("Competing event"),
           Note("The status of a patient who can no longer have the event, such as death from "
                "another cause. It needs a follow-up time."), is_repeatable=True),
    Option("categorical", f"{_FITTING} inspect", Topic.COLUMNS, kinds.COLUMNS,
           Note("Numbers that are codes for categories"), is_repeatable=True),
    Option("use_blanks", "study", Topic.COLUMNS, kinds.COLUMNS,
           Note("Variables for which a blank is itself evidence"),
           Note("Other blanks are filled in. Choose one only if it will be left blank for the same "
                "reasons wherever the model is used."), is_repeatable=True),
    Option("patient_id", f"{_FITTING} inspect validate update", Topic.COLUMNS, kinds.COLUMN,
           Note("Patient identifier"), Note("If a patient can have several rows."), is_role=True),
    Option("entry", "regress", Topic.KIND, kinds.COLUMN, Note("Time of entry"),
           Note("For late entry, or the start of each interval. It is on the same scale as the "
                "follow-up time, which is then the end."), is_role=True),
    Option("strata", "regress", Topic.COLUMNS, kinds.COLUMN, Note("Matched set or stratum"),
           Note("For a matched case-control study. With a follow-up time, each stratum has its "
                "own baseline hazard."), is_role=True),
    Option("weights", "regress", Topic.COLUMNS, kinds.COLUMN, Note("Survey weights"),
           Note("How many people each row stands for. Only their ratios matter."), is_role=True),
    Option("psu", "regress", Topic.COLUMNS, kinds.COLUMN, Note("Survey's sampling unit"),
           Note("The clusters that were drawn first, such as SDMVPSU in NHANES."), is_role=True),
    Option("survey_strata", "regress", Topic.COLUMNS, kinds.COLUMN, Note("Survey's stratum"),
           Note("The groups within which the units were drawn, such as SDMVSTRA in NHANES."),
           is_role=True),
    Option("weights", "importance", Topic.COLUMNS, kinds.COLUMN, Note("Sample weights"),
           Note("Only their ratios matter."), is_role=True, python_name="sample_weight"),
    Option("keep", "study importance", Topic.MODEL, kinds.COLUMNS, Note("Variables always kept"),
           Note("They are never dropped or penalised.")),
    Option("groups", "study importance", Topic.MODEL, kinds.GROUPS, Note("Groups of variables"),
           Note("A file with two columns, named column and group.")),
)
