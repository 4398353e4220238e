"""`diagnostat resample`: write a table with its classes rebalanced."""

from pathlib import Path
from typing import Any

from diagnostat.cli.options import flag
from diagnostat.cli.terminal import language, print_lines, progress_bar
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile


def command(file: TableFile, out: Path | None, **options: Any) -> None:
    """Rebalance a training table with SMOTE-ENN, marking the synthetic rows."""
    from diagnostat.imbalance.table import resample
    from diagnostat.text.brief import as_text

    out = out or Path(f"{Path(file).stem}_resampled.csv")
    with progress_bar(Note("Reading the table")) as progress:
        result = resample(file, **options, out=out, progress=progress)
    print(as_text(result, language.get(), flag))
    print_lines(["", Note("Wrote {path}.", path=str(out))])
