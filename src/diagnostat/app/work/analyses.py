"""Call the library for a run's goal, and write its results as the matching command does."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import diagnostat
from diagnostat.app.goals import GOALS
from diagnostat.app.labels import spelling
from diagnostat.app.runs import Run
from diagnostat.app.work.model_facts import described, facts_table
from diagnostat.app.work.predictions import predictions_table
from diagnostat.errors import DataError
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.importance.api import importance_of_file
from diagnostat.messages import Note
from diagnostat.models.registry import title
from diagnostat.runtime.progress import Tracker
from diagnostat.tables.answers import with_answers
from diagnostat.text.blocks import Block, Bullets
from diagnostat.text.brief import Brief
from diagnostat.text.language import Say
from diagnostat.text.markup import to_html


def analyse(run: Run, progress: Tracker) -> None:
    """Also sets the run's `model_facts`."""
    options, table, out = run.keywords(), str(run.input("table")), run.results
    lang = options.pop("lang", "en")
    say, target = Say(lang, spelling(lang, run.task)), out / (GOALS[run.task].out_file or "")
    style = options.pop("style", "colour")
    result: Any
    match run.task:
        case "study":
            result = diagnostat.run_study(
                table, **options, lang=lang, style=style, progress=progress
            )
            run.model_facts = described(result.model)
            progress.begin(Note("Writing the report"))
            diagnostat.write_study(result, out, lang)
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
            run.model_facts = described(saved, result.model, result.cutoffs, result.conversions)
            write = diagnostat.write_validation
        case "update":
            result = diagnostat.update_model(_model(run), table, **options)
            run.model_facts = described(result.model, conversions=result.before.conversions)
            write = diagnostat.write_update
        case "resample":
            result = diagnostat.resample(table, **options, out=target, progress=progress)
            return _write_page(result.brief(say), out, lang)
        case "sample-size":
            return _write_page(diagnostat.sample_size(**options).brief(say), out, lang)
        case "predict":
            return _predict(run, table, options, target, say, style)
        case "calculator":
            return _calculator(run, say)
    progress.begin(Note("Writing the report"))
    write(result, out, lang, style=style)


def _model(run: Run) -> DiagnosticModel:
    return diagnostat.load_model(str(run.input("model")))


def _predict(
    run: Run, table: str, options: dict[str, Any], target: Path, say: Say, style: str
) -> None:
    from diagnostat.report.predictions import write_predictions

    if waterfall := options.pop("waterfall", ()):
        options["explain"] = True
    predicted = diagnostat.predict_table(_model(run), table, **options, lang=say.lang)
    run.model_facts = described(
        predicted.labelled, options.get("model"), conversions=predicted.conversions
    )
    write_predictions(predicted, target, waterfall, say.lang, style)
    blocks: list[Block] = [
        facts_table(run, say),
        Bullets([say.note(note) for note in predicted.notes]),
        predictions_table(predicted, say),
    ]
    _write_page(Brief(say("Predictions for new patients"), blocks), target.parent, say.lang)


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
