"""`diagnostat resample`: write a table with its classes rebalanced."""

from pathlib import Path
from typing import Annotated

import typer

from diagnostat.cli import options
from diagnostat.cli.options import flag
from diagnostat.cli.terminal import language, print_lines, progress_bar
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile


@options.reads_table
def command(
    file: TableFile,
    outcome: options.Outcome,
    event: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="Not needed: the rarer class is the one that grows."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="The file to write. Default: NAME_resampled.csv, here."),
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="smoteenn, smote or enn.")
    ] = "smoteenn",
    family: Annotated[
        str | None, typer.Option(metavar="KIND", help="multinomial, for three or more classes.")
    ] = None,
    smote_neighbours: Annotated[
        int, typer.Option(metavar="K", min=1, help="The neighbours that SMOTE draws from.")
    ] = 5,
    enn_neighbours: Annotated[
        int, typer.Option(metavar="K", min=1, help="The neighbours that vote in ENN.")
    ] = 3,
    clean: Annotated[
        str, typer.Option(metavar="CLASS", help="What ENN may remove: majority or all.")
    ] = "majority",
    unanimous: Annotated[
        bool, typer.Option("--unanimous", help="Remove a row if any neighbour disagrees, not most.")
    ] = False,
    predictors: options.Predictors = None,
    exclude: options.Exclude = None,
    categorical: options.Categorical = None,
    patient_id: options.PatientId = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
) -> None:
    """Rebalance a training table with SMOTE-ENN, marking the synthetic rows."""
    from diagnostat.imbalance.table import resample
    from diagnostat.text.brief import as_text

    out = out or Path(f"{Path(file).stem}_resampled.csv")
    with progress_bar(Note("Reading the table")) as progress:
        result = resample(
            file, outcome, event, out=out, method=method, family=family,
            predictors=options.split(predictors), exclude=options.split(exclude),
            categorical=options.split(categorical), patient_id=patient_id,
            smote_neighbours=smote_neighbours, enn_neighbours=enn_neighbours, clean=clean,
            unanimous=unanimous, seed=seed, n_jobs=jobs, progress=progress,
        )  # fmt: skip
    print(as_text(result, language.get(), flag))
    print_lines(["", Note("Wrote {path}.", path=str(out))])
