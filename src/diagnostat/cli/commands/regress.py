"""`diagnostat regress`: a model that was specified in advance, explained."""

from pathlib import Path
from typing import Annotated

import typer

from diagnostat.cli import options
from diagnostat.cli.options import flag
from diagnostat.cli.terminal import language, print_lines, progress_bar
from diagnostat.errors import DataError, option
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile


@options.reads_table
def command(
    file: TableFile,
    outcome: options.Outcome,
    event: options.Event = None,
    family: options.Family = None,
    order: options.Order = None,
    time: options.Time = None,
    strata: Annotated[
        str | None, options.option("COL", "The matched set, for conditional logistic regression.")
    ] = None,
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
        Path | None, options.option("DIR", "Also write a report, tables and figures here.")
    ] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
) -> None:
    """Fit and explain a regression model that was specified in advance."""
    from diagnostat.regression.analysis import regress
    from diagnostat.runtime.output import require_apart, require_writable_folder
    from diagnostat.text.brief import as_text
    from diagnostat.wording.regression.summary import FILES

    if out is not None:
        require_writable_folder(out)
        require_apart([file], (out / name for name in FILES))
    with progress_bar(Note("Fitting")) as progress:
        result = regress(
            file,
            outcome,
            event,
            family=family,
            order=options.split(order),
            time=time,
            strata=strata,
            predictors=options.split(predictors),
            exclude=options.split(exclude),
            categorical=options.split(categorical),
            formula=formula,
            reference=_pairs("reference", reference),
            per=_pairs("per", per) if "=" in per else per,
            units=_pairs("units", units),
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
            from diagnostat.report.analyses.regression import write_regression

            progress.begin(Note("Writing the report"))
            write_regression(result, out, language.get())
    print_lines(as_text(result, language.get(), flag).split("\n"))
    if out is not None:
        print_lines(["", Note("Wrote {path} and the files beside it.", path=out / "report.html")])


def _pairs(keyword: str, text: str | None) -> dict[str, str]:
    pairs = {}
    for pair in options.split(text) or ():
        name, _, value = (part.strip() for part in pair.partition("="))
        if not (name and value) or name in pairs:
            raise DataError(
                "{option} has {pair!r}. Give each column once, as COLUMN=VALUE.",
                option=option(keyword),
                pair=pair,
            )
        pairs[name] = value
    return pairs
