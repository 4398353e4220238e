"""`diagnostat importance`: which variables matter most, however they are correlated."""

from pathlib import Path
from typing import Any

from diagnostat.cli.options import flag
from diagnostat.cli.terminal import language, print_lines, progress_bar
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile


def command(
    file: TableFile,
    method: str,
    out: Path | None,
    scheduler: str | None,
    style: str,
    **options: Any,
) -> None:
    """Share a model's R² among its predictors."""
    from diagnostat.importance.api import importance_of_file
    from diagnostat.runtime.cluster import use_cluster
    from diagnostat.runtime.output import require_apart, require_writable_folder
    from diagnostat.text.brief import as_text

    if out is not None:
        from diagnostat.report.analyses.importance import importance_files, write_importance

        require_writable_folder(out)
        require_apart(
            [file, options.get("groups")], [out / name for name in importance_files(method)]
        )
    with use_cluster(scheduler), progress_bar(Note("Reading the table")) as progress:
        result = importance_of_file(file, **options, method=method, progress=progress)
    print(as_text(result, language.get(), flag))
    if out is not None:
        write_importance(result, out, language.get(), style=style)
        print_lines(["", Note("The report is {path}.", path=str(out / "report.html"))])
