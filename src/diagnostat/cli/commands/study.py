"""diagnostat study"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from diagnostat.cli import options
from diagnostat.cli.options import option
from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile

Text = str | None
_LISTS = ("order", "models", "predictors", "exclude", "categorical", "keep", "base", "compare")
_FILES = (
    *("report.html", "report.docx", "calculator.html", "model.zip", "study.toml"),
    *("results.json", "held_out.csv", "cohorts.csv", "flagged_rows.csv"),
)


@options.reads_table
def command(
    file: TableFile = None,  # type: ignore[assignment]  # `plan` can name it instead
    outcome: Annotated[Text, option("COL", "The outcome column.")] = None,
    event: options.Event = None,
    out: Annotated[Path, option("DIR", "The folder for the results.")] = Path("results"),
    plan: Annotated[
        Path | None, option("TOML", "Repeat the study in this study.toml, with any changes given.")
    ] = None,
    family: options.Family = None,
    order: options.Order = None,
    time: options.Time = None,
    horizon: options.Horizon = None,
    predictors: options.Predictors = None,
    exclude: options.Exclude = None,
    categorical: options.Categorical = None,
    patient_id: options.PatientId = None,
    groups: options.Groups = None,
    keep: Annotated[Text, option("A,B", "Variables that are never penalised or dropped.")] = None,
    use_blanks: Annotated[
        list[str] | None, option("A,B", "Variables for which being blank is itself evidence.")
    ] = None,
    base: Annotated[Text, option("A,B", "Measure what the other predictors add to these.")] = None,
    models: Annotated[
        Text,
        option("A,B", "One name is the final model; several are chosen among."),
    ] = None,
    size: Annotated[int | None, option("N", "Variables in short, and items in score.")] = None,
    lambda_rule: Annotated[
        Text, option("RULE", "Tune penalties by min (the default) or by 1se.")
    ] = None,
    weighting: Annotated[Text, option("RULE", "How combined models get their weights.")] = None,
    scale: Annotated[Text, option("SCALE", "Combine on the logit or the probability.")] = None,
    threshold: Annotated[
        float | None, option("P", "The risk that counts as positive. Default: the prevalence.")
    ] = None,
    sensitivity: Annotated[
        float | None, option("S", "Set the threshold to reach this sensitivity, to rule out.")
    ] = None,
    specificity: Annotated[
        float | None, option("S", "Likewise, to rule in. With both there are two thresholds.")
    ] = None,
    prevalence: options.Prevalence = None,
    compare: options.Compare = None,
    subgroup: options.Subgroup = None,
    validate_on: Annotated[
        list[str] | None,
        option("COHORT", "A validation cohort: FILE, COL=LEVEL or COL>=VALUE. May be repeated."),
    ] = None,
    for_cohort: Annotated[
        list[str] | None,
        option("TEXT", 'An option for one cohort alone: "east: sheet 2024". May be repeated.'),
    ] = None,
    holdout: Annotated[
        float | None, option("P", "Keep this share of the patients as a random validation set.")
    ] = None,
    split_by: Annotated[
        Text, option("COL", "Hold out one centre, or one year of a date, at a time.")
    ] = None,
    folds: Annotated[int | None, option("N", "Outer folds. Default: by the table's size.")] = None,
    repeats: Annotated[int | None, option("N", "Repeats of those. Default: likewise.")] = None,
    bootstraps: Annotated[
        int | None, option("N", "Refits, to show how stable the model is. Default: likewise.")
    ] = None,
    importance: Annotated[
        bool | None, typer.Option(help="Share out the model's fit among its variables.")
    ] = None,
    seed: Annotated[int | None, option("N", "The random seed. Default: 0.")] = None,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    lang: Annotated[Literal["en", "zh"] | None, typer.Option(help="The report's language.")] = None,
) -> None:
    """Fit, compare and validate diagnostic models, and write a report."""
    given = dict(locals())
    from diagnostat.cli.terminal import language, print_lines, progress_bar
    from diagnostat.runtime.output import require_apart, require_writable_folder

    if file.path is None and plan is None:
        raise DataError("Give the table's FILE, or an earlier study's `plan`.")
    require_writable_folder(out)
    require_apart([file.path, groups, *(validate_on or ())], [out / name for name in _FILES])

    from diagnostat.runtime.cluster import use_cluster
    from diagnostat.runtime.tasks import Runner
    from diagnostat.runtime.threads import thread_count

    for name in ("file", "out", "jobs", "scheduler"):
        del given[name]
    given |= {name: options.split(given[name]) for name in (*_LISTS, "subgroup", "use_blanks")}
    given["horizon"] = options.horizons(horizon)
    # Loading libraries is much of a small study's time, so workers do it while this process does.
    workers = Runner(thread_count(jobs), processes=models is None and plan is None)
    with (
        use_cluster(scheduler),
        progress_bar(Note("Reading the table")) as progress,
        workers.starting_workers(["diagnostat.study.nested"]),
    ):
        from diagnostat.study.plan import reading_keywords
        from diagnostat.study.run import run_study

        given |= reading_keywords(file)
        result = run_study(file.path, **given, n_jobs=jobs, progress=progress)
    language.set(result.plan.lang)
    with (
        progress_bar(Note("Writing the report")),
        workers.starting_workers(["diagnostat.report.figures.export"]),
    ):
        from diagnostat.report.files import write_study
        from diagnostat.text.brief import as_text

        write_study(result, out, result.plan.lang, jobs)
    print(f"{as_text(result, result.plan.lang)}\n")
    print_lines([Note("Wrote {path} and the files beside it.", path=str(out / "report.html"))])
