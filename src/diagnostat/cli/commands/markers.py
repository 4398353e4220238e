"""`diagnostat markers`: each marker's AUC and cut-off, and comparisons between them."""

from pathlib import Path
from typing import Any

from diagnostat.cli.options import flag
from diagnostat.cli.terminal import language, print_lines, progress_bar
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile

_FILES = ("report.html", "report.docx", "markers.json", "markers.csv", "pairs.csv", "mcnemar.csv")


def command(file: TableFile, out: Path | None, style: str, **options: Any) -> None:
    """Find each marker's AUC and cut-off, and compare or combine the markers."""
    from diagnostat.biomarkers.analysis import markers
    from diagnostat.runtime.output import require_apart, require_writable_folder
    from diagnostat.text.brief import as_text

    if out is not None:
        require_writable_folder(out)
        require_apart([file], (out / name for name in _FILES))
    with progress_bar(Note("Reading the table")) as progress:
        result = markers(file, **options, progress=progress)
    print(as_text(result, language.get(), flag))
    if out is not None:
        from diagnostat.report.analyses.markers import write_markers

        write_markers(result, out, language.get(), style=style)
        print_lines(["", Note("The report is {path}.", path=out / "report.html")])
