"""Call the library for a run's goal, and write its results as the matching command does."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import diagnostat
from diagnostat.app.goals import GOALS
from diagnostat.app.labels import spelling
from diagnostat.app.runs import Run
from diagnostat.app.work.model_facts import described, facts_table
from diagnostat.errors import DataError
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.importance.api import importance_of_file
from diagnostat.messages import Note
from diagnostat.models.registry import title
from diagnostat.runtime.progress import Tracker
from diagnostat.tables.answers import with_answers
from diagnostat.text.blocks import Block, Bullets, TableBlock
from diagnostat.text.brief import Brief
from diagnostat.text.language import Say
from diagnostat.text.markup import to_html
from diagnostat.text.numbers import number

_ROWS_SHOWN = 100


def analyse(run: Run, progress: Tracker) -> None:
    """Also sets the run's `model_facts`."""
    options, table, out = run.keywords(), str(run.input("table")), run.results
    lang = options.pop("lang", "en")
    say, target = Say(lang, spelling(lang, run.task)), out / (GOALS[run.task].out_file or "")
    result: Any
    match run.task:
        case "study":
            result = diagnostat.run_study(table, **options, lang=lang, progress=progress)
            run.model_facts = described(result.model)
            progress.begin(Note("Writing the report"))
            diagnostat.write_study(result, out, lang, options.get("n_jobs"))
            return
        case "regress":
            result = diagnostat.regress(table, **options, progress=progress)
            write: Any = diagnostat.write_regression
        case "markers":
            result = diagnostat.markers(table, **options, progress=progress)
            write = diagnostat.write_markers
        case "importance":
            file, options = with_answers(table, options)
            result = importance_of_file(file, **options, progress=progress)
            write = diagnostat.write_importance
        case "validate":
            result = diagnostat.validate_model(saved := _model(run), table, **options)
            run.model_facts = described(saved, result.model, result.cutoffs)
            write = diagnostat.write_validation
        case "update":
            result = diagnostat.update_model(_model(run), table, **options)
            run.model_facts = described(result.model)
            write = diagnostat.write_update
        case "resample":
            result = diagnostat.resample(table, **options, out=target, progress=progress)
            return _write_page(result.brief(say), out, lang)
        case "sample-size":
            return _write_page(diagnostat.sample_size(**options).brief(say), out, lang)
        case "predict":
            return _predict(run, table, options, target, say)
        case "calculator":
            return _calculator(run, say)
    progress.begin(Note("Writing the report"))
    write(result, out, lang)


def _model(run: Run) -> DiagnosticModel:
    return diagnostat.load_model(str(run.input("model")))


def _predict(run: Run, table: str, options: dict[str, Any], target: Path, say: Say) -> None:
    from diagnostat.report.predictions import write_predictions

    if waterfall := options.pop("waterfall", ()):
        options["explain"] = True
    predicted = diagnostat.predict_table(saved := _model(run), table, **options, lang=say.lang)
    run.model_facts = described(saved, options.get("model"))
    write_predictions(predicted, target, waterfall, say.lang)
    first = predicted.table.head(_ROWS_SHOWN).astype(object)
    rows = first.where(first.notna(), "").to_numpy().tolist()
    header = list(map(str, first.columns))
    # The first column usually names the patient. The added ones come last.
    added = next(n for n, name in enumerate(header) if _is_prediction(name))
    shown = list(dict.fromkeys([0, *range(added, len(header))]))
    caption = say(
        "The first {shown:,} of {count:,} rows. The file to download has every row and column.",
        shown=len(rows),
        count=len(predicted.table),
    )
    cells = [[_cell(row[n]) if n >= added else str(row[n]) for n in shown] for row in rows]
    blocks: list[Block] = [
        facts_table(run, say),
        Bullets([say.note(note) for note in predicted.notes]),
        TableBlock(caption, [header[n] for n in shown], cells),
    ]
    _write_page(Brief(say("Predictions for new patients"), blocks), target.parent, say.lang)


def _is_prediction(column: str) -> bool:
    return column.partition(":")[0] in ("risk", "predicted")


def _cell(value: object) -> str:
    return number(value) if isinstance(value, float) else str(value)


def _calculator(run: Run, say: Say) -> None:
    from diagnostat.report.calculator import calculator, calculator_page

    if (block := calculator(saved := _model(run), say)) is None:
        raise DataError(
            "The final model ({model}) has no calculator, which needs one equation with few "
            "enough variables. Put the patient in a table, and open that with this model.",
            model=title(saved.recommended),
        )
    # The calculator itself names the equation and the threshold, and has a switch between them.
    facts = described(saved).items()
    run.model_facts = {key: texts for key, texts in facts if key not in ("model", "threshold")}
    block = replace(block, html=block.html + to_html([facts_table(run, say)]))
    run.results.mkdir()
    page = calculator_page(block, say("Risk calculator"), say)
    (run.results / "calculator.html").write_text(page, encoding="utf-8")


def _write_page(brief: Brief, out: Path, lang: str) -> None:
    """For a result that has no report of its own."""
    from diagnostat.report.render.page import page

    out.mkdir(exist_ok=True)
    markup = page(brief.title, to_html(brief.blocks), lang)
    (out / "report.html").write_text(markup, encoding="utf-8")
