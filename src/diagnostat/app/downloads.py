"""Which of a run's files hold patients' rows, and each file as it leaves the app."""

import re
import tempfile
import zipfile
from pathlib import PurePosixPath
from typing import IO

from diagnostat.app.runs import Run
from diagnostat.app.saved_models import MODEL, file_name

FIGURES = (".svg", ".png", ".pdf", ".tiff", ".tif")
_PLAN = "study.toml"
# Only what is known to be a summary is shared, so a new kind of table starts as private.
_SUMMARIES = re.compile(
    r"(report|validation)\.(html|docx)|(validation_)?figures/.+|calculator\.html|model\.zip"
    r"|(results|update|validation|markers)\.json|study\.toml|labels\.xlsx"
    r"|regression\.txt|forest\.(png|svg)"
    r"|(coefficients|joint_tests|assumption|cause_specific|exposure|subgroups|markers|pairs)\.csv"
    r"|mcnemar\.csv"
    r"|\w+_(shares|conditional|complete|subsets|differences|summary)\.(csv|png|svg|txt)"
)


def holds_patients(run: Run, name: str) -> bool:
    """A prediction's page and figures are about single patients too."""
    return run.task == "predict" or not _SUMMARIES.fullmatch(name)


def names_in(run: Run, part: str) -> list[str]:
    """`part` is figures, shareable or results, which is everything."""
    if part == "shareable":
        return [name for name in run.files() if not holds_patients(run, name)]
    return [name for name in run.files() if part == "results" or name.endswith(FIGURES)]


def download_name(run: Run, name: str) -> str:
    """What was made with a saved model is named after it."""
    path = PurePosixPath(name)
    if name == MODEL:
        return file_name(run)
    if run.task in ("predict", "validate", "calculator", "update"):
        return f"{path.stem}_{PurePosixPath(file_name(run)).stem}{path.suffix}"
    return path.name


def zip_name(run: Run, part: str) -> str:
    has_patients = any(holds_patients(run, name) for name in names_in(run, part))
    stem = "results_to_share" if part == "shareable" else part
    return download_name(run, f"{stem}{'_with_patient_data' * has_patients}.zip")


def packed(run: Run, part: str) -> IO[bytes]:
    """A zip file, which is gone once it is closed."""
    file = tempfile.TemporaryFile()  # noqa: SIM115  (sending closes it)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in names_in(run, part):
            if name == _PLAN:
                archive.writestr(name, _portable_plan(run))
            else:
                archive.write(run.results / name, file_name(run) if name == MODEL else name)
    file.seek(0)
    return file


def _portable_plan(run: Run) -> str:
    """Release 0.2.0 wrote each file's whole path, which gives away the user's name."""
    folders = rf'"[^"\n]*{run.id}[/\\]+\w+[/\\]+'
    return re.sub(folders, '"', (run.results / _PLAN).read_text(encoding="utf-8"))
