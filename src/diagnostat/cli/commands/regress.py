"""`diagnostat regress`: a model that was specified in advance, explained."""

from pathlib import Path
from typing import Any

from diagnostat.cli.options import flag
from diagnostat.cli.terminal import language, print_lines, progress_bar
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile


def command(file: TableFile, out: Path | None, style: str, **options: Any) -> None:
    """Fit and explain a regression model that was specified in advance."""
    from diagnostat.regression.analysis import regress
    from diagnostat.runtime.output import require_apart, require_writable_folder
    from diagnostat.text.brief import as_text
    from diagnostat.wording.regression.summary import FILES

    if out is not None:
        require_writable_folder(out)
        require_apart([file], (out / name for name in FILES))
    with progress_bar(Note("Fitting")) as progress:
        result = regress(file, **options, progress=progress)
        if out is not None:
            from diagnostat.report.analyses.regression import write_regression

            progress.begin(Note("Writing the report"))
            write_regression(result, out, language.get(), style=style)
    print_lines(as_text(result, language.get(), flag).split("\n"))
    if out is not None:
        print_lines(["", Note("Wrote {path} and the files beside it.", path=out / "report.html")])
