"""diagnostat predict"""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diagnostat.cli import options
from diagnostat.cli.options import option
from diagnostat.errors import DataError
from diagnostat.messages import visible
from diagnostat.tables.source import TableFile

if TYPE_CHECKING:
    from diagnostat.equation.effects import Explanation

_DRAWN_UNASKED = 10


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
    from diagnostat.fitted.storage import load_model
    from diagnostat.runtime.output import require_apart, staged_folder, write_csv
    from diagnostat.study.prediction import predict_table

    if waterfall is not None and out is None:
        raise DataError("--waterfall draws figures beside the output. Give --out too.")
    if out is not None and out.suffix.lower() in (".xlsx", ".xls"):
        raise DataError("The output is CSV, which Excel opens. End --out in .csv.")
    require_apart([saved, file], [out])
    predicted = predict_table(
        load_model(saved),
        file,
        model,
        explain=explain or waterfall is not None,
        used_only=used_only,
    )
    if out is None:
        write_csv(predicted.table, sys.stdout)
    else:
        with staged_folder(out.parent) as folder:
            write_csv(predicted.table, folder / out.name)
            if predicted.explanation is not None:
                _draw(predicted.explanation, waterfall, folder / out.stem, lang)
        print(f"Wrote {len(predicted.table):,} risks to {out}.", file=sys.stderr)
    for note in predicted.notes:
        print(f"Note: {visible(note)}", file=sys.stderr)


def _draw(explanation: "Explanation", asked: str | None, stem: Path, lang: str) -> None:
    count, width = explanation.contributions.shape
    rows = options.split(asked) or [str(row + 1) for row in range(count) if count <= _DRAWN_UNASKED]
    for row in rows:
        if not (row.isdecimal() and 1 <= int(row) <= count):
            raise DataError(f"--waterfall has {row!r}. Give row numbers from 1 to {count}.")
        from diagnostat.report.figures.canvas import save_figure
        from diagnostat.report.figures.effects import draw_waterfall, waterfall_size
        from diagnostat.report.language import Say

        parts = explanation.contributions.iloc[int(row) - 1]
        draw = partial(draw_waterfall, explanation.baseline, parts, say=Say(lang))
        save_figure(draw, waterfall_size(width), Path(f"{stem}_row_{row}"))
