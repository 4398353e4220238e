"""`diagnostat regress`: a linear or logistic model specified in advance, explained."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diagnostat.cli import options
from diagnostat.cli.terminal import print_lines, print_notes, print_table, progress_bar
from diagnostat.errors import DataError, listing
from diagnostat.tables.source import TableFile

if TYPE_CHECKING:
    from diagnostat.regression.result import Regression

_FILES = ("coefficients.csv", "joint_tests.csv", "regression.txt", "forest.png", "forest.svg")


@options.reads_table
def command(
    file: TableFile,
    outcome: options.Outcome,
    event: options.Event = None,
    predictors: options.Predictors = None,
    exclude: options.Exclude = None,
    categorical: options.Categorical = None,
    formula: Annotated[
        str | None,
        options.option("TEXT", "The model, such as 'age * sex + log(crp) + spline(bmi)'."),
    ] = None,
    reference: Annotated[
        str | None, options.option("COL=LEVEL,...", "The levels that others are compared with.")
    ] = None,
    per: Annotated[
        str, options.option("STEP", "Quote effects per unit, per sd, or by column: age=10,crp=sd.")
    ] = "unit",
    units: Annotated[
        str | None, options.option("COL=UNIT,...", "Units for the sentences, such as age=years.")
    ] = None,
    patient_id: options.PatientId = None,
    complete_cases: Annotated[
        bool, typer.Option("--complete-cases", help="Leave out rows with blanks; do not impute.")
    ] = False,
    imputations: Annotated[
        int | None,
        options.option("N", "Imputations to pool. Default: 20 to 50, by the share of blanks."),
    ] = None,
    intervals: Annotated[
        str, options.option("KIND", "wald, profile, or auto: profile at or near separation.")
    ] = "auto",
    level: Annotated[float, options.option("P", "The intervals' confidence level.")] = 0.95,
    firth: Annotated[
        bool, typer.Option("--firth", help="Use Firth's method even without separation.")
    ] = False,
    univariable: Annotated[bool, typer.Option(help="Also fit each variable alone.")] = True,
    out: Annotated[
        Path | None, options.option("DIR", "Also write tables and a forest plot here.")
    ] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
) -> None:
    """Fit and explain a linear or logistic model that was specified in advance."""
    from diagnostat.regression.analysis import regress
    from diagnostat.runtime.output import require_apart, require_writable_folder

    if out is not None:
        require_writable_folder(out)
        require_apart([file], (out / name for name in _FILES))
    with progress_bar("Fitting") as progress:
        result = regress(
            file,
            outcome,
            event,
            predictors=options.split(predictors),
            exclude=options.split(exclude),
            categorical=options.split(categorical),
            formula=formula,
            reference=_pairs("--reference", reference),
            per=_pairs("--per", per) if "=" in per else per,
            units=_pairs("--units", units),
            patient_id=patient_id,
            complete_cases=complete_cases,
            imputations=imputations,
            intervals=intervals,
            level=level,
            firth=firth,
            univariable=univariable,
            seed=seed,
            n_jobs=jobs,
            progress=progress,
        )
    if out is not None:
        _write(result, out)
    _show(result)
    if out is not None:
        print_lines([f"Wrote {listing(_FILES)} to {out}."])


def _pairs(option: str, text: str | None) -> dict[str, str]:
    pairs = {}
    for pair in options.split(text) or ():
        name, _, value = (part.strip() for part in pair.partition("="))
        if not (name and value) or name in pairs:
            raise DataError(f"{option} has {pair!r}. Give each column once, as COLUMN=VALUE.")
        pairs[name] = value
    return pairs


def _show(result: "Regression") -> None:
    print_lines([*result.description, ""])
    for title, table in result.readable().items():
        print_lines([title])
        print_table(list(table.columns), table.itertuples(index=False))
    print_lines([*result.sentences, ""])
    print_notes(result.notes)


def _write(result: "Regression", out: Path) -> None:
    from diagnostat.report.figures.canvas import save_figure
    from diagnostat.report.figures.forest import draw_regression, regression_size
    from diagnostat.runtime.output import staged_folder, write_csv

    draw, size = partial(draw_regression, result), regression_size(result)
    with staged_folder(out) as folder:
        coefficients, tests, summary = (folder / name for name in _FILES[:3])
        write_csv(result.table.reset_index(), coefficients)
        write_csv(result.tests.reset_index(), tests)
        summary.write_text(f"{result}\n", encoding="utf-8")
        save_figure(draw, size, folder / "forest")
