"""diagnostat predict"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from diagnostat.cli import options
from diagnostat.cli.options import option
from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile


@options.reads_table
def command(
    saved: options.Saved,
    file: TableFile,
    out: Annotated[Path | None, option("CSV", "Where to write. Default: the terminal.")] = None,
    model: options.Model = None,
    used_only: options.UsedOnly = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each variable's contribution to the log odds.")
    ] = False,
    waterfall: Annotated[
        str | None,
        option("1,2", "Rows to draw beside --out. Default with --explain: all, if ten or fewer."),
    ] = None,
    lang: options.Language = "en",
) -> None:
    """Add a risk to each row of a table of new patients."""
    from diagnostat.cli.terminal import print_lines, print_notes
    from diagnostat.fitted.storage import load_model
    from diagnostat.report.predictions import write_predictions
    from diagnostat.runtime.output import require_apart, write_csv
    from diagnostat.serving.prediction import predict_table

    if waterfall is not None and out is None:
        raise DataError("`waterfall` draws figures beside the output. Give `out` too.")
    if out is not None and out.suffix.lower() in (".xlsx", ".xls"):
        raise DataError("The output is CSV, which Excel opens. End `out` in .csv.")
    require_apart([saved, file], [out])
    explain = explain or waterfall is not None
    predicted = predict_table(
        load_model(saved), file, model, explain=explain, used_only=used_only, lang=lang
    )
    if out is None:
        write_csv(predicted.table, sys.stdout)
    else:
        write_predictions(predicted, out, options.split(waterfall) or (), lang)
        done = Note(
            "Wrote {count:,} row{count:plural} to {path}.",
            count=len(predicted.table),
            path=str(out),
        )
        print_lines([done], stderr=True)
    print_notes(predicted.notes, stderr=True)
