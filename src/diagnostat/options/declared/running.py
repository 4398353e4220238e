"""Options that say how a command runs, and where it writes."""

from dataclasses import replace

from diagnostat.errors import option
from diagnostat.messages import Note
from diagnostat.options import kinds
from diagnostat.options.declared.table import READERS
from diagnostat.options.option import Option, Topic

_LANGUAGE = kinds.one_of(option("lang"), {"en": "English", "zh": "中文"})
_STYLE = kinds.one_of(option("style"), {"colour": Note("Colour"), "grey": Note("Grey")})
_SEED, _CSV = kinds.count(0, 2**32 - 1), replace(kinds.PATH, metavar="CSV")

# fmt: off
OPTIONS = (
    Option("lang", f"{READERS} sample-size reproduce app", Topic.OTHER, _LANGUAGE,
           Note("Language of the report"), default="en"),
    Option("style", "study regress markers importance predict validate update", Topic.OTHER, _STYLE,
           Note("Style of the figures"),
           Note("Grey suits print: curves differ by their lines and markers."), default="colour"),
    Option("seed", "study", Topic.OTHER, kinds.count(0), Note("Random seed"), default=0),
    Option("seed", "regress markers resample update reproduce", Topic.OTHER, _SEED,
           Note("Random seed"), default=0),
    Option("seed", "importance", Topic.OTHER, _SEED, Note("Random seed"), default=0,
           python_name="random_state"),
    Option("n_jobs", "study regress importance resample reproduce", Topic.OTHER, kinds.WHOLE,
           Note("Processor cores to use"), Note("By default all. No result depends on it."),
           flags=("--jobs",)),
    Option("scheduler", "study importance reproduce", Topic.COMMAND,
           replace(kinds.TEXT, metavar="ADDRESS"), "A Dask scheduler to run on",
           "Patient data is sent to it."),
    Option("plan", "study", Topic.COMMAND, replace(kinds.PATH, metavar="TOML"),
           "An earlier study's study.toml, to repeat",
           "Other options override it, and further answers add to it."),
    Option("out", "study validate", Topic.COMMAND, kinds.FOLDER, "Folder for the results",
           default="results"),
    Option("out", "update", Topic.COMMAND, kinds.FOLDER, "Folder for the new model",
           default="updated"),
    Option("out", "regress markers importance", Topic.COMMAND, kinds.FOLDER,
           "Folder for a report, tables and figures", "By default none is written."),
    Option("out", "reproduce", Topic.COMMAND, kinds.FOLDER, "Folder for the results",
           "By default it is reproduced_NAME."),
    Option("out", "resample", Topic.COMMAND, _CSV, "File to write",
           "By default it is NAME_resampled.csv, in the working folder."),
    Option("out", "predict", Topic.COMMAND, _CSV, "File to write",
           "By default the table is printed."),
    Option("as_json", "inspect sample-size", Topic.COMMAND, kinds.SWITCH, "Print JSON",
           default=False, flags=("--json",)),
    Option("port", "app", Topic.COMMAND, kinds.count(0, 65535), "Port", "0 is any free one.",
           default=0),
    Option("no_browser", "app", Topic.COMMAND, kinds.SWITCH, "Only print the address",
           default=False),
)
