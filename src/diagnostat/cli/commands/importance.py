"""`diagnostat importance`: which variables matter most, however they are correlated."""

from pathlib import Path
from typing import Annotated, Any

import typer

from diagnostat.cli import options
from diagnostat.cli.options import flag, option
from diagnostat.cli.terminal import print_lines, progress_bar
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile


@options.reads_table
def command(
    file: TableFile,
    outcome: options.Outcome,
    event: options.Event = None,
    method: Annotated[
        str,
        option(
            "NAME",
            "lmg, shapley, dominance, hierarchical (the same shares); pmvd, information, "
            "criticality; or a simple measure.",
        ),
    ] = "lmg",
    compare: Annotated[
        str | None,
        option("A,B", "Simple measures to add: first, last, betasq, pratt, car, relative_weights."),
    ] = None,
    family: Annotated[
        str | None, option("NAME", "gaussian or binomial. Default: by the outcome.")
    ] = None,
    r2: Annotated[
        str | None, option("NAME", "mcfadden (default), cox_snell, nagelkerke or estrella.")
    ] = None,
    predictors: options.Predictors = None,
    exclude: options.Exclude = None,
    categorical: options.Categorical = None,
    groups: options.Groups = None,
    keep: Annotated[str | None, option("A,B", "Covariates to hold in every sub-model.")] = None,
    weights: Annotated[str | None, option("COL", "The column of sample weights.")] = None,
    patient_id: options.PatientId = None,
    impute: Annotated[
        bool, typer.Option("--impute", help="Fill in blanks instead of leaving their rows out.")
    ] = False,
    correlation: Annotated[
        bool, typer.Option("--correlation", help="FILE is a correlation or covariance matrix.")
    ] = False,
    bootstrap: Annotated[str, option("N", "Samples for intervals: auto, 0 or a number.")] = "auto",
    level: Annotated[float, option("P", "The intervals' confidence level.")] = 0.95,
    exact: Annotated[
        bool | None,
        typer.Option("--exact/--sampled", help="Default: exact where that fits the budget."),
    ] = None,
    tolerance: Annotated[
        float, option("P", "Sample until every standard error is below this part of the total.")
    ] = 0.001,
    budget: Annotated[
        float, option("SECONDS", "Rough work on one core for the shares, and for the intervals.")
    ] = 20.0,
    ridge: Annotated[
        str | None, option("PENALTY", "A number, or cv. Default: cv if the rows are too few.")
    ] = None,
    criterion: Annotated[
        str, option("NAME", "For criticality: aic, bic, cp or adjusted_r2.")
    ] = "aic",
    out: Annotated[Path | None, option("DIR", "Write the report, tables and figures here.")] = None,
    lang: options.Language = "en",
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
) -> None:
    """Share a model's R² among its predictors."""
    from diagnostat.importance.analyser import Analyser
    from diagnostat.importance.settings import ImportanceSettings
    from diagnostat.runtime.cluster import use_cluster
    from diagnostat.runtime.output import require_apart, require_writable_folder
    from diagnostat.text.brief import as_text

    settings = ImportanceSettings(
        method=method, r2=r2, compare=tuple(options.split(compare) or ()), level=level,
        bootstrap=_number_or_word(bootstrap, int), ridge=_number_or_word(ridge, float),
        exact=exact, tolerance=tolerance, budget=budget, criterion=criterion,
    )  # fmt: skip
    if out is not None:
        from diagnostat.report.analyses.importance import importance_files, write_importance

        require_writable_folder(out)
        require_apart([file, groups], [out / name for name in importance_files(method)])
    roles: dict[str, Any] = {
        "event": event, "patient_id": patient_id, "predictors": options.split(predictors),
        "exclude": options.split(exclude), "categorical": options.split(categorical),
    }  # fmt: skip
    with use_cluster(scheduler), progress_bar(Note("Reading the table")) as progress:
        kept = options.split(keep) or []
        work = Analyser(settings, family, groups, kept, impute, seed, jobs, progress)
        if correlation:
            result = work.of_matrix(file, outcome, bool(weights), **roles)
        else:
            result = work.of_table(file, outcome, weights, None, **roles)
    print(as_text(result, lang, flag))
    if out is not None:
        write_importance(result, out, lang)
        print_lines(["", Note("The report is {path}.", path=str(out / "report.html"))])


def _number_or_word(text: str | None, number: type) -> Any:
    """A word is passed on as it is, for the settings to accept or refuse."""
    try:
        return None if text is None else number(text)
    except ValueError:
        return text
