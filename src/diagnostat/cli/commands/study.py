"""diagnostat study"""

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
    from diagnostat.runtime.tasks import Runner
    from diagnostat.runtime.threads import thread_count

    # Loading libraries is much of a small study's time, so workers do it while this process does.
    workers = Runner(thread_count(n_jobs), processes="models" not in options and plan is None)
    with (
        use_cluster(scheduler),
        progress_bar(Note("Reading the table")) as progress,
        workers.starting_workers(["diagnostat.study.nested"]),
    ):
        from diagnostat.study.plan import reading_keywords
        from diagnostat.study.run import run_study

        options |= reading_keywords(file)
        result = run_study(file.path, **options, plan=plan, n_jobs=n_jobs, progress=progress)
    language.set(result.plan.lang)
    with (
        progress_bar(Note("Writing the report")),
        workers.starting_workers(["diagnostat.report.figures.export"]),
    ):
        from diagnostat.report.files import write_study
        from diagnostat.text.brief import as_text

        write_study(result, out, result.plan.lang, n_jobs)
    print(f"{as_text(result, result.plan.lang)}\n")
    print_lines([Note("Wrote {path} and the files beside it.", path=str(out / "report.html"))])
