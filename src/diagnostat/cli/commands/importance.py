"""`diagnostat importance`: which variables matter most, however they are correlated."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from diagnostat.cli import options
from diagnostat.cli.options import option
from diagnostat.cli.terminal import print_lines, print_notes, print_table, progress_bar
from diagnostat.errors import DataError
from diagnostat.tables.source import TableFile

if TYPE_CHECKING:
    import pandas as pd

    from diagnostat.importance import Importance
    from diagnostat.tables.reading import Table

_MOST_SUBSETS, _MOST_PLAYERS_IN_GRID, _MOST_PLAYERS_IN_PAIRS = 5, 12, 200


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
    out: Annotated[Path | None, option("DIR", "Also write tables and figures here.")] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
) -> None:
    """Share a model's R² among its predictors."""
    from diagnostat.importance import Settings, cohort_importance, inputs
    from diagnostat.importance.api import analyse
    from diagnostat.runtime.cluster import use_cluster
    from diagnostat.runtime.output import require_writable_folder
    from diagnostat.tables.cohort import prepare_cohort
    from diagnostat.tables.design.groups import read_groups
    from diagnostat.tables.reading import open_table

    settings = Settings(
        method=method, r2=r2, compare=tuple(options.split(compare) or ()), level=level,
        bootstrap=_number_or_word(bootstrap, int), ridge=_number_or_word(ridge, float),
        exact=exact, tolerance=tolerance, budget=budget, criterion=criterion,
    )  # fmt: skip
    if out is not None:
        require_writable_folder(out)
    table = open_table(file)
    grouping = read_groups(groups) if groups else {}
    grouping = _by_column(table, grouping)
    kept, chosen = (table.require(options.split(names) or []) for names in (keep, predictors))
    chosen += kept if chosen else []
    excluded = table.require(options.split(exclude) or [])
    notes: list[str] = []
    with use_cluster(scheduler), progress_bar("Fitting sub-models") as progress:
        if correlation:
            if weights or patient_id or categorical or family not in (None, "gaussian"):
                raise DataError(inputs.ONLY_FOR_ROWS)
            (outcome,) = table.require([outcome])
            matrix = _matrix(table, [*chosen, outcome] if chosen else [], excluded)
            grouping = {name: label for name, label in grouping.items() if name in matrix}
            problem = inputs.matrix_problem(matrix, outcome, grouping, kept)
            result = analyse(problem, settings, seed, jobs, progress)
        else:
            weighting = table.require([weights] if weights else [])
            cohort = prepare_cohort(
                table, outcome, event, predictors=chosen, exclude=[*excluded, *weighting],
                categorical=options.split(categorical), patient_id=patient_id,
                allow_continuous=True,
            )  # fmt: skip
            notes += [*cohort.notes, *cohort.set_aside_notes]
            column = table.column(weighting[0], "numeric").cells if weighting else None
            result = cohort_importance(
                cohort, settings, family=family, groups=grouping, keep=kept, impute=impute,
                weights=None if column is None else column.rename(weighting[0]),
                random_state=seed, n_jobs=jobs, progress=progress,
            )  # fmt: skip
    notes += result.notes
    _show(result)
    print_notes(notes)
    if out is not None:
        names = _write(result, notes, out, [file, groups])
        print_lines([f"Wrote {len(names)} files to {out}; {names[-1]} lists them."])


def _by_column(table: "Table", groups: dict[str, str]) -> dict[str, str]:
    """The groups under the table's own names, of which a file may have two spellings."""
    found: dict[str, str] = {}
    for spelling, group in groups.items():
        (name,) = table.require([spelling])
        if found.setdefault(name, group) != group:
            raise DataError(f"Column {name!r} is in two groups. Keep it in one.")
    return found


def _number_or_word(text: str | None, number: type) -> Any:
    """A word is passed on as it is, for the settings to accept or refuse."""
    try:
        return None if text is None else number(text)
    except ValueError:
        return text


def _matrix(table: "Table", chosen: list[str], excluded: list[str]) -> "pd.DataFrame":
    """The file's matrix, whose rows may be named in a first column, cut to the wanted variables."""
    frame = table.to_frame(strict=False)
    if frame.shape[1] == len(frame) + 1:
        frame = frame.set_index(frame.columns[0]).rename(index=str)
        if set(frame.index) != set(frame.columns):
            raise DataError("The matrix names its rows and columns differently. Name them alike.")
    elif frame.shape[1] == len(frame):
        frame.index = frame.columns
    else:
        raise DataError(f"The matrix has the shape {frame.shape}. Give a square one.")
    names = [name for name in frame if name in (chosen or frame) and name not in excluded]
    return frame.loc[names, names]


def _show(result: "Importance") -> None:
    print_lines(result.description)
    _print_frame(_readable(result))
    order = result.table.index
    if result.conditional is not None and result.method == "dominance":
        if len(order) > _MOST_PLAYERS_IN_GRID:
            print_lines(["The tables of dominance are too wide to show; --out writes them."])
        else:
            print_lines(["Conditional dominance: the mean gain, by the number of other variables."])
            _print_frame(result.conditional.loc[order].map(_decimals))
    if result.complete is not None:
        print_lines(["Complete dominance: the variable adds more in every sub-model."])
        complete = result.complete.loc[order, order] == 1
        for name, beaten in complete[complete.any(axis=1)].iterrows():
            print_lines([f"  {name} over {', '.join(map(str, order[beaten.to_numpy()]))}"])
        if not complete.any(axis=None):
            print_lines(["  No variable does."])
    if result.best_subsets is not None:
        best = _subset_table(result.best_subsets.head(_MOST_SUBSETS))
        _print_frame(best.map(_decimals).rename_axis("Best subsets"))


def _readable(result: "Importance") -> "pd.DataFrame":
    table = result.table
    shown = table.map(_decimals)
    if "percent" in table:
        shown["percent"] = table["percent"].map("{:.1f}".format)
    if "standard_error" in table:
        shown["standard_error"] = table["standard_error"].map("{:.2g}".format)
    for name in table.filter(like="rank"):
        shown[name] = table[name].astype(str)
    if "lower" in table:
        shown["lower"] += " to " + shown.pop("upper")
        shown["rank_lower"] += " to " + shown.pop("rank_upper")
    titles = {"lower": f"{100 * result.level:g}% interval", "rank_lower": "rank's interval"}
    if result.joint is not None:
        titles |= {"share": "independent (I)", "joint": "joint (J)"}
    return shown.rename(columns=titles | {"standard_error": "standard error"})


def _decimals(number: float) -> str:
    return f"{number:.4f}" if number == number else ""


def _print_frame(frame: "pd.DataFrame") -> None:
    header = [str(title) for title in (frame.index.name, *frame.columns)]
    print_table(header, [[str(cell) for cell in row] for row in frame.itertuples()])


def _subset_table(best: "pd.DataFrame") -> "pd.DataFrame":
    names = best["subset"].map(lambda subset: " + ".join(map(str, subset)) or "(none)")
    return best.assign(subset=names).set_index("subset")


def _write(result: "Importance", notes: list[str], out: Path, sources: list[Any]) -> list[str]:
    """Each file's name starts with the method's, so that one folder can hold several methods."""
    from diagnostat.report.figures import importance as figures
    from diagnostat.report.figures.canvas import save_figure
    from diagnostat.runtime.output import require_apart, staged_folder, write_csv

    tables = {"shares": result.table}
    drawings: dict[str, Any] = {"shares": (figures.draw_shares, figures.shares_size(result))}
    if result.conditional is not None and result.method == "dominance":
        tables["conditional"] = result.conditional
        drawings["conditional"] = figures.draw_conditional_dominance, figures.CONDITIONAL_SIZE
    if result.complete is not None:
        tables["complete"] = result.complete
        drawings["complete"] = figures.draw_complete_dominance, figures.COMPLETE_SIZE
    if result.best_subsets is not None:
        tables["subsets"] = _subset_table(result.best_subsets)
    if result.samples is not None and len(result.shares) <= _MOST_PLAYERS_IN_PAIRS:
        tables["differences"] = result.differences().set_index("larger")
    with staged_folder(out) as folder:
        for name, table in tables.items():
            frame = table.reset_index(allow_duplicates=True)
            write_csv(frame, folder / f"{result.method}_{name}.csv")
        for name, (draw, size) in drawings.items():
            save_figure(partial(draw, result), size, folder / f"{result.method}_{name}")
        names = sorted(path.name for path in folder.iterdir())
        summary = [*result.description, *(f"Note: {note}" for note in notes)]
        summary.append(f"Files of this analysis: {', '.join(names)}\n")
        names.append(f"{result.method}_summary.txt")
        (folder / names[-1]).write_text("\n".join(summary), encoding="utf-8")
        require_apart(sources, [out / name for name in names])
    return names
