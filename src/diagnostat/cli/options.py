"""Arguments that several commands share."""

import csv
import inspect
import io
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from diagnostat.errors import DataError
from diagnostat.tables.answers import KEYWORDS, AnsweredFile, merge_options


def option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


File = Annotated[Path, typer.Argument(metavar="FILE", help="The table, one row per patient.")]
Outcome = Annotated[str, typer.Option(metavar="COL", help="The outcome column.")]
Event = Annotated[
    str | None,
    typer.Option(metavar="LABEL", help="The outcome's label for a case. Optional for 0/1."),
]
Predictors = Annotated[
    str | None, typer.Option(metavar="A,B", help="Use only these columns as predictors.")
]
Family = Annotated[
    str | None,
    option("KIND", "The outcome's kind: binomial, gaussian, multinomial, ordinal or cox."),
]
Order = Annotated[str | None, option("LOW,MID,HIGH", "The outcome's grades, from the lowest.")]
Time = Annotated[str | None, option("COL", "The follow-up time, for a survival outcome.")]
Horizon = Annotated[str | None, option("T", "The time to give risks for, or several: 12,36,60.")]
# These may be given again and again, so that the options of several answers can be pasted.
Exclude = Annotated[list[str] | None, typer.Option(metavar="A,B", help="Columns to leave out.")]
Categorical = Annotated[
    list[str] | None,
    typer.Option(metavar="A,B", help="Numeric columns that are codes for categories."),
]
Groups = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A column,group file of related variables.")
]
PatientId = Annotated[
    str | None, typer.Option(metavar="COL", help="The column that ties a patient's rows together.")
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="The random seed.")]
Jobs = Annotated[int, typer.Option(metavar="N", help="Threads to use; -1 is every core.")]
Scheduler = Annotated[
    str | None, option("ADDRESS", "Run on this Dask scheduler. Patient data is sent to it.")
]
Saved = Annotated[Path, typer.Argument(metavar="MODEL", help="The model.zip that a study wrote.")]
Model = Annotated[
    str | None, option("NAME", "One of the study's models. Default: the recommended one.")
]
OutcomeHere = Annotated[
    str | None, option("COL", "The outcome column, if it has another name here.")
]
UsedOnly = Annotated[
    bool, typer.Option("--used-only", help="Read only the columns that this model uses.")
]
Prevalence = Annotated[
    float | None, option("P", "The population's prevalence, if the table is a case-control sample.")
]
Compare = Annotated[
    str | None,
    option("A,B", "Existing scores to compare with. Each one's direction is found from the data."),
]
Subgroup = Annotated[str | None, option("A,B", "Columns to give results by.")]
Language = Annotated[Literal["en", "zh"], typer.Option(help="The report's language.")]


def split(names: str | Sequence[str] | None) -> list[str] | None:
    """The names in `a,b`, or in several such. Quote one that holds a comma, as in a CSV file."""
    if names is None:
        return None
    lines = csv.reader([names] if isinstance(names, str) else names, skipinitialspace=True)
    return [name.strip() for line in lines for name in line if name]


def horizons(text: str | None) -> list[float] | None:
    try:
        return [float(each) for each in split(text) or ()] or None
    except ValueError:
        raise DataError("`horizon` is {value!r}. Give a time above 0.", value=text) from None


def flag(keyword: str) -> str:
    """An option as the command line spells it."""
    return "--" + {"n_jobs": "jobs", "random_state": "seed"}.get(keyword, keyword).replace("_", "-")


def as_flags(options: Mapping[str, Any]) -> str:
    """The library's keywords, such as a choice's options, to paste into a command line.

    >>> as_flags({"missing": ["age=999", "bmi=-1"], "valid": ["serum K=..9"], "horizon": 5})
    '--missing age=999,bmi=-1 --valid "serum K=..9" --horizon 5'
    >>> as_flags({"validate_on": ["site=B", "site=C"], "per": {"age": 10}, "importance": False})
    '--validate-on site=B --validate-on site=C --per age=10 --no-importance'
    """
    words = []
    for keyword, value in options.items():
        if isinstance(value, bool):
            words.append(flag(keyword if value else f"no_{keyword}"))
            continue
        is_repeated = keyword in ("validate_on", "for_cohort") and isinstance(value, list | tuple)
        for each in value if is_repeated else [value]:
            words += [flag(keyword), quoted(_as_text(each))]
    return " ".join(words)


def _as_text(value: Any) -> str:
    if isinstance(value, Mapping):
        value = [f"{name}={each}" for name, each in value.items()]
    if isinstance(value, list | tuple):
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(value)
        return line.getvalue()
    return value.as_posix() if isinstance(value, Path) else str(value)  # Windows takes / too


def quoted(text: str) -> str:
    """Double quotes where they will do, since the shells of Windows take those too."""
    if re.fullmatch(r"[\w.,:=/+-]+", text):
        return text
    return shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"'


def _reading_options(
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The workbook's sheet, by name or number.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The text encoding, such as gbk or big5.")
    ] = None,
    separator: Annotated[
        str | None, typer.Option(metavar="CHAR", help="What separates fields: a character, or tab.")
    ] = None,
    header_row: Annotated[
        int | None, typer.Option(metavar="N", help="The row of column names; 0 if there is none.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The decimal mark: . or ,")
    ] = None,
    missing: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="More marks for a missing value, as MARK or COL=MARK."),
    ] = None,
    not_missing: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Usual marks, such as NA, to keep as values."),
    ] = None,
    censored: Annotated[
        str | None,
        typer.Option(metavar="RULE", help="How to read a cell like <0.5: limit, half or missing."),
    ] = None,
    short_rows: Annotated[
        bool, typer.Option("--short-rows", help="Fill rows that end early with blanks.")
    ] = False,
    accept: Annotated[
        list[str] | None, option("A,B", "Columns that are right as they are.")
    ] = None,
    recode: Annotated[
        list[str] | None, option("COL=OLD:NEW", "Read one value as another: protein=-:0.")
    ] = None,
    numeric: Annotated[
        list[str] | None, option("A,B", "Columns of numbers in which other text is missing.")
    ] = None,
    convert: Annotated[
        list[str] | None, option("COL=RULE", 'Convert a unit: "temp=(x-32)/1.8 if x>60".')
    ] = None,
    valid: Annotated[
        list[str] | None, option("COL=LOW..HIGH", "Values outside this range are missing.")
    ] = None,
    fill: Annotated[
        list[str] | None, option("COL=VALUE", 'What a blank means: "packs=0 if smoker=no".')
    ] = None,
    counts: Annotated[
        str | None, option("COL", "The column that says how many patients a row stands for.")
    ] = None,
    join_rows: Annotated[
        str | None, option("COL", "Join the rows that share this identifier into one.")
    ] = None,
) -> None:
    """The options of `TableFile`, and the `Answers`, as the command line spells them."""


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command every reading option. Its `file: TableFile` arrives carrying them."""
    reading = inspect.signature(_reading_options).parameters

    @wraps(command)
    def with_options(file: Path, **arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in reading}
        given = {key: split(v) if isinstance(v, list) else v for key, v in given.items()}
        marks = ("missing", "not_missing", "censored")
        answers = merge_options({key: given.pop(key) for key in KEYWORDS if key not in marks})
        command(file=AnsweredFile(file, **given, answers=answers), **arguments)

    parameters = [
        parameter.replace(
            kind=parameter.KEYWORD_ONLY, annotation=File if name == "file" else parameter.annotation
        )
        for name, parameter in (*inspect.signature(command).parameters.items(), *reading.items())
    ]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options
