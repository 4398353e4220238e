"""Write any report, with its figures and the analysis's other files, as one run."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from diagnostat.report.figures.export import exporting
from diagnostat.report.manuscript import Report
from diagnostat.report.render.page import report_page
from diagnostat.runtime.output import staged_folder, write_csv

Content: TypeAlias = str | bytes | pd.DataFrame | Callable[[Path], object]  # which writes to a path


def write_report(
    report: Report,
    out: str | Path,
    files: Mapping[str, Content] | None = None,
    *,
    stem: str = "report",
    figures: str = "figures",
    n_jobs: int = 1,
    style: str = "colour",
) -> None:
    """Write STEM.html, STEM.docx, each figure in four formats, and `files` by their names."""
    with (
        exporting([(each.draw, each.size) for each in report.figures], n_jobs, style) as exported,
        staged_folder(Path(out)) as folder,
    ):
        from diagnostat.report.render.word import word_file  # imported while figures are drawn

        _write(folder, files or {})
        drawn = dict(zip((figure.name for figure in report.figures), exported(), strict=True))
        svgs = {name: formats["svg"].decode() for name, formats in drawn.items()}
        pngs = {name: formats["png"] for name, formats in drawn.items()}
        _write(
            folder,
            {f"{stem}.html": report_page(report, svgs), f"{stem}.docx": word_file(report, pngs)},
        )
        for name, formats in drawn.items():
            _write(folder, {f"{figures}/{name}.{suffix}": each for suffix, each in formats.items()})


def _write(folder: Path, contents: Mapping[str, Content]) -> None:
    for name, content in contents.items():
        (path := folder / name).parent.mkdir(exist_ok=True)
        if isinstance(content, pd.DataFrame):
            write_csv(content, path)
        elif isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            content(path)
