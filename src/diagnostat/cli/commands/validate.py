"""diagnostat validate"""

from pathlib import Path
from typing import Any

from diagnostat.cli.parsing import SavedModel
from diagnostat.cli.terminal import language, print_lines
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile


def command(saved: SavedModel, file: TableFile, out: Path, style: str, **options: Any) -> None:
    """Judge a saved model on new patients whose outcomes are known."""
    from diagnostat.fitted.storage import load_model
    from diagnostat.report.files import write_validation
    from diagnostat.runtime.output import require_apart, require_writable_folder
    from diagnostat.serving.external import validate_model
    from diagnostat.text.brief import as_text

    require_writable_folder(out)
    require_apart([saved, file], [out / f"validation.{kind}" for kind in ("html", "docx", "json")])
    result = validate_model(load_model(saved), file, **options)
    write_validation(result, out, language.get(), style=style)
    print(f"{as_text(result, language.get())}\n")
    print_lines([Note("Wrote {path} and the files beside it.", path=str(out / "validation.html"))])
