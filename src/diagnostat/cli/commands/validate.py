"""diagnostat validate"""

from pathlib import Path
from typing import Annotated

from diagnostat.cli import options
from diagnostat.cli.options import option
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile


@options.reads_table
def command(
    saved: options.Saved,
    file: TableFile,
    out: Annotated[Path, option("DIR", "The folder for the report.")] = Path("results"),
    model: options.Model = None,
    used_only: options.UsedOnly = False,
    outcome: options.OutcomeHere = None,
    time: options.Time = None,
    patient_id: options.PatientId = None,
    threshold: Annotated[
        float | None, option("P", "The risk that counts as positive. Default: the saved one.")
    ] = None,
    prevalence: options.Prevalence = None,
    compare: options.Compare = None,
    subgroup: options.Subgroup = None,
    lang: options.Language = "en",
) -> None:
    """Judge a saved model on new patients whose outcomes are known."""
    from diagnostat.cli.terminal import print_lines
    from diagnostat.fitted.storage import load_model
    from diagnostat.report.files import write_validation
    from diagnostat.runtime.output import require_apart, require_writable_folder
    from diagnostat.serving.external import validate_model
    from diagnostat.text.brief import as_text

    require_writable_folder(out)
    require_apart([saved, file], [out / f"validation.{kind}" for kind in ("html", "docx", "json")])
    result = validate_model(
        load_model(saved),
        file,
        model=model,
        outcome=outcome,
        used_only=used_only,
        patient_id=patient_id,
        prevalence=prevalence,
        time=time,
        threshold=threshold,
        compare=options.split(compare),
        subgroup=options.split(subgroup),
    )
    write_validation(result, out, lang)
    print(f"{as_text(result, lang)}\n")
    print_lines([Note("Wrote {path} and the files beside it.", path=str(out / "validation.html"))])
