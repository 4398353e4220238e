"""Write any report, with its figures and the analysis's other files, as one run."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd

from diagnostat.report.figures.export import export
from diagnostat.report.manuscript import Report
from diagnostat.report.render.page import report_page
from diagnostat.report.render.word import word_file
from diagnostat.runtime.output import staged_folder, write_csv

Content = str | bytes | pd.DataFrame | Callable[[Path], object]  # the last writes to its path


def write_report(
    report: Report,
    out: str | Path,
    files: Mapping[str, Content] | None = None,
    *,
    stem: str = "report",
    figures: str = "figures",
) -> None:
    """Write STEM.html, STEM.docx, each figure in four formats, and `files` by their names."""
    names = [figure.name for figure in report.figures]
    drawn = dict(zip(names, export((each.draw, each.size) for each in report.figures), strict=True))
    svgs = {name: formats["svg"].decode() for name, formats in drawn.items()}
    contents: dict[str, Content] = {
        f"{stem}.html": report_page(report, svgs),
        f"{stem}.docx": word_file(
            report, {name: formats["png"] for name, formats in drawn.items()}
        ),
        **{
            f"{figures}/{name}.{suffix}": each
            for name in names
            for suffix, each in drawn[name].items()
        },
        **(files or {}),
    }
    with staged_folder(Path(out)) as folder:
        for name, content in contents.items():
            (path := folder / name).parent.mkdir(exist_ok=True)
            if isinstance(content, pd.DataFrame):
                write_csv(content, path)
            elif isinstance(content, str | bytes):
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            else:
                content(path)
