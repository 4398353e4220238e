"""diagnostat validate"""

from pathlib import Path
from typing import Annotated

from diagnostat.cli import options
from diagnostat.cli.options import option
from diagnostat.tables.source import TableFile


@options.reads_table
def command(
    saved: options.Saved,
    file: TableFile,
    out: Annotated[Path, option("DIR", "The folder for the report.")] = Path("results"),
    model: options.Model = None,
    used_only: options.UsedOnly = False,
    outcome: Annotated[
        str | None, option("COL", "The outcome column, if it has another name here.")
    ] = None,
    patient_id: options.PatientId = None,
    prevalence: options.Prevalence = None,
    compare: options.Compare = None,
    subgroup: options.Subgroup = None,
    lang: options.Language = "en",
) -> None:
    """Judge a saved model on new patients whose outcomes are known."""
    from diagnostat.fitted.storage import load_model
    from diagnostat.report.files import write_validation
    from diagnostat.report.summary import as_text
    from diagnostat.runtime.output import require_writable_folder
    from diagnostat.study.external import validate_model

    require_writable_folder(out)
    result = validate_model(
        load_model(saved),
        file,
        model=model,
        outcome=outcome,
        used_only=used_only,
        patient_id=patient_id,
        prevalence=prevalence,
        compare=compare,
        subgroup=options.split(subgroup),
    )
    write_validation(result, out, lang)
    print(f"{as_text(result, lang)}\n\nWrote {out / 'validation.html'} and the files beside it.")
