"""diagnostat predict"""

import sys
from pathlib import Path
from typing import Any

from diagnostat.cli.parsing import SavedModel
from diagnostat.cli.terminal import language, print_lines, print_notes
from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.tables.source import TableFile


def command(
    saved: SavedModel,
    file: TableFile,
    out: Path | None,
    explain: bool,
    waterfall: list[str] | None,
    style: str,
    **options: Any,
) -> None:
    """Add a risk to each row of a table of new patients."""
    from diagnostat.fitted.storage import load_model
    from diagnostat.report.predictions import write_predictions
    from diagnostat.runtime.output import require_apart, write_csv
    from diagnostat.serving.prediction import predict_table
    from diagnostat.text.language import Say
    from diagnostat.wording.model_facts import facts_of, facts_sentences
    from diagnostat.wording.predictions import risk_columns

    if waterfall is not None and out is None:
        raise DataError("`waterfall` draws figures beside the output. Give `out` too.")
    if out is not None and out.suffix.lower() in (".xlsx", ".xls"):
        raise DataError("The output is CSV, which Excel opens. End `out` in .csv.")
    require_apart([saved, file], [out])
    explain, lang = explain or waterfall is not None, language.get()
    predicted = predict_table(
        model := load_model(saved), file, **options, explain=explain, lang=lang
    )
    if out is None:
        write_csv(predicted.table, sys.stdout)
    else:
        write_predictions(predicted, out, waterfall or (), lang, style)
        done = Note(
            "Wrote {count:,} row{count:plural} to {path}.",
            count=len(predicted.table),
            path=str(out),
        )
        print_lines([done], stderr=True)
    facts = facts_of(predicted.labelled, options.get("model"), conversions=predicted.conversions)
    said = [
        facts_sentences(facts, say := Say(lang)),
        risk_columns(predicted.added, model.outcome, say),
    ]
    print_lines(filter(None, said), stderr=True)
    print_notes(predicted.notes, stderr=True)
