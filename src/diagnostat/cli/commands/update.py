"""diagnostat update"""

from pathlib import Path
from typing import Any

from diagnostat.cli.options import flag
from diagnostat.cli.parsing import SavedModel
from diagnostat.cli.terminal import language, print_lines
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile

_FILES = ("model.zip", "report.html", "report.docx", "calculator.html", "update.json")


def command(saved: SavedModel, file: TableFile, out: Path, style: str, **options: Any) -> None:
    """Recalibrate or refit a saved model for new patients, as far as they justify."""
    from diagnostat.fitted.storage import load_model
    from diagnostat.report.files import write_update
    from diagnostat.runtime.output import require_apart, require_writable_folder
    from diagnostat.serving.update import update_model
    from diagnostat.text.brief import as_text

    require_writable_folder(out)
    require_apart([saved, file], [out / name for name in _FILES])
    result = update_model(load_model(saved), file, **options)
    write_update(result, out, language.get(), style=style)
    print(f"{as_text(result, language.get(), flag)}\n")
    print_lines([Note("Wrote {path} and the files beside it.", path=str(out / "model.zip"))])
