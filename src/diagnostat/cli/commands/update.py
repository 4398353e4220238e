"""diagnostat update"""

from pathlib import Path
from typing import Annotated

from diagnostat.cli import options
from diagnostat.cli.options import option
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile

_FILES = ("model.zip", "report.html", "report.docx", "calculator.html", "update.json")


@options.reads_table
def command(
    saved: options.Saved,
    file: TableFile,
    out: Annotated[Path, option("DIR", "The folder for the new model.")] = Path("updated"),
    model: options.Model = None,
    method: Annotated[
        str | None, option("NAME", "Insist on none, intercept, recalibration or refit.")
    ] = None,
    outcome: options.OutcomeHere = None,
    time: options.Time = None,
    patient_id: options.PatientId = None,
    threshold: Annotated[
        float | None, option("P", "The risk that counts as positive. Default: by its own rule.")
    ] = None,
    prevalence: options.Prevalence = None,
    seed: options.Seed = 0,
    lang: options.Language = "en",
) -> None:
    """Recalibrate or refit a saved model for new patients, as far as they justify."""
    from diagnostat.cli.options import flag
    from diagnostat.cli.terminal import print_lines
    from diagnostat.fitted.storage import load_model
    from diagnostat.report.files import write_update
    from diagnostat.runtime.output import require_apart, require_writable_folder
    from diagnostat.serving.update import update_model
    from diagnostat.text.brief import as_text

    require_writable_folder(out)
    require_apart([saved, file], [out / name for name in _FILES])
    result = update_model(
        load_model(saved),
        file,
        model=model,
        method=method,
        outcome=outcome,
        time=time,
        patient_id=patient_id,
        threshold=threshold,
        prevalence=prevalence,
        seed=seed,
    )
    write_update(result, out, lang)
    print(f"{as_text(result, lang, flag)}\n")
    print_lines([Note("Wrote {path} and the files beside it.", path=str(out / "model.zip"))])
