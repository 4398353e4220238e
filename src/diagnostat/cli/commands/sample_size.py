"""`diagnostat sample-size`: how many patients to collect."""

import json
from typing import Annotated

import typer

from diagnostat.cli import options
from diagnostat.cli.options import flag


def command(
    terms: Annotated[
        int, options.option("N", "Candidate terms: one per number, and per level but the first.")
    ],
    prevalence: Annotated[float, options.option("P", "The share of patients with the outcome.")],
    auc: Annotated[float | None, options.option("A", "The AUC that you expect.")] = None,
    r2: Annotated[
        float | None, options.option("R2", "Or the Cox-Snell R² that you expect.")
    ] = None,
    threshold: Annotated[
        float | None, options.option("P", "A risk at which to validate the net benefit too.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    lang: options.Language = "en",
) -> None:
    """Find how many patients are needed to develop a model, and to validate it."""
    from diagnostat.text.brief import as_text
    from diagnostat.validation.planning import sample_size

    result = sample_size(terms, prevalence, auc, r2=r2, threshold=threshold)
    print(json.dumps(result.to_dict(), indent=1) if as_json else as_text(result, lang, flag))
