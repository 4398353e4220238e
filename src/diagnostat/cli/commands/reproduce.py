"""`diagnostat reproduce`: a source paper's experiment, beside its figures."""

from pathlib import Path
from typing import Annotated, Any

import typer

from diagnostat.cli.options import flag
from diagnostat.cli.terminal import language, print_lines, progress_bar
from diagnostat.messages import Note

_NAMES = "simulation, arrhythmia, midges, imbalance, importance or explanation."


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help=_NAMES)],
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="For arrhythmia: UCI's arrhythmia.data.")
    ] = None,
    *,
    out: Path | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Run a source paper's experiment, and judge its claims by our figures."""
    from diagnostat import reproduce, use_cluster
    from diagnostat.runtime.output import require_apart, require_writable_folder
    from diagnostat.text.brief import as_text

    out = out or Path(f"reproduced_{name}")
    require_writable_folder(out)
    require_apart([file], [out / "summary.txt", out / "claims.csv"])
    with use_cluster(scheduler), progress_bar(Note("Running the experiment")) as progress:
        result = reproduce(name, file, **options, resume_in=out / "replicates", progress=progress)
    print(as_text(result, language.get(), flag))
    result.save(out, language.get())
    print_lines(["", Note("Wrote {path}.", path=str(out))])
