"""diagnostat study"""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from diagnostat.cli.terminal import language, print_lines, progress_bar
from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile

_FILES = (
    *("report.html", "report.docx", "calculator.html", "model.zip", "study.toml"),
    *("results.json", "held_out.csv", "cohorts.csv", "flagged_rows.csv"),
)


def command(
    file: TableFile,
    out: Path,
    plan: Path | None,
    scheduler: str | None,
    n_jobs: int | None,
    **options: Any,
) -> None:
    """Fit, compare and validate diagnostic models, and write a report."""
    from diagnostat.runtime.output import require_apart, require_writable_folder

    if file.path is None and plan is None:
        raise DataError("Give the table's FILE, or an earlier study's `plan`.")
    require_writable_folder(out)
    inputs = [file.path, options.get("groups"), *options.get("validate_on", ())]
    require_apart(inputs, [out / name for name in _FILES])

    from diagnostat.runtime.cluster import use_cluster
    from diagnostat.runtime.threads import thread_count
    from diagnostat.runtime.workers import start_workers, stop_starting_workers

    with ExitStack() as stack:
        stack.callback(stop_starting_workers)
        # Loading libraries is much of a small study's time, so workers do it as this process does.
        local_jobs = thread_count(n_jobs) if scheduler is None else 1
        start_workers(local_jobs, ["diagnostat.study.nested"])
        with use_cluster(scheduler), progress_bar(Note("Reading the table")) as progress:
            from diagnostat.study.plan import reading_keywords
            from diagnostat.study.run import run_study

            options |= reading_keywords(file)
            result = run_study(file.path, **options, plan=plan, n_jobs=n_jobs, progress=progress)
        language.set(result.plan.lang)
        with progress_bar(Note("Writing the report")):
            start_workers(local_jobs, ["diagnostat.report.files"])
            from diagnostat.report.files import write_study
            from diagnostat.text.brief import as_text

            write_study(result, out, result.plan.lang)
    print(f"{as_text(result, result.plan.lang)}\n")
    print_lines([Note("Wrote {path} and the files beside it.", path=str(out / "report.html"))])
