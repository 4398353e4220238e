"""`diagnostat markers`: each marker's AUC and cut-off, and comparisons between them."""

from pathlib import Path
from typing import Annotated

from diagnostat.cli import options
from diagnostat.cli.options import flag
from diagnostat.cli.terminal import print_lines, progress_bar
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile

_FILES = ("report.html", "report.docx", "markers.json", "markers.csv", "pairs.csv")


@options.reads_table
def command(
    file: TableFile,
    outcome: options.Outcome,
    event: options.Event = None,
    predictors: Annotated[
        str | None, options.option("A,B", "The markers. Default: every column.")
    ] = None,
    cutoffs: Annotated[
        list[str] | None,
        options.option("RULES", 'Your own cut-offs, in quotes: "crp>=10,albumin<3.5".'),
    ] = None,
    prevalence: options.Prevalence = None,
    exclude: options.Exclude = None,
    categorical: options.Categorical = None,
    patient_id: options.PatientId = None,
    folds: Annotated[int, options.option("N", "Folds for the held-out figures.")] = 10,
    repeats: Annotated[
        int | None, options.option("N", "Repeats of the folds. Default: 5, or 1 over 5,000 rows.")
    ] = None,
    out: Annotated[Path | None, options.option("DIR", "Write the report and tables here.")] = None,
    lang: options.Language = "en",
    seed: options.Seed = 0,
) -> None:
    """Find each marker's AUC and cut-off, and compare the markers."""
    from diagnostat.biomarkers.analysis import markers
    from diagnostat.runtime.output import require_apart, require_writable_folder
    from diagnostat.text.brief import as_text

    if out is not None:
        require_writable_folder(out)
        require_apart([file], (out / name for name in _FILES))
    with progress_bar(Note("Reading the table")) as progress:
        result = markers(
            file,
            outcome,
            event,
            predictors=options.split(predictors),
            cutoffs=options.split(cutoffs),
            prevalence=prevalence,
            exclude=options.split(exclude),
            categorical=options.split(categorical),
            patient_id=patient_id,
            folds=folds,
            repeats=repeats,
            seed=seed,
            progress=progress,
        )
    print(as_text(result, lang, flag))
    if out is not None:
        from diagnostat.report.analyses.markers import write_markers

        write_markers(result, out, lang)
        print_lines(["", Note("The report is {path}.", path=out / "report.html")])
