"""Write the report of a study, a validation or an update, with its other files."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from diagnostat.fitted.model import DiagnosticModel
from diagnostat.fitted.storage import save_model
from diagnostat.report.analyses.study.paper import study_report
from diagnostat.report.analyses.update import update_report
from diagnostat.report.analyses.validation import validation_report
from diagnostat.report.calculator import calculator, calculator_page
from diagnostat.report.labels_sheet import sheet_file
from diagnostat.report.voice import report_voice
from diagnostat.report.writing import Content, write_report
from diagnostat.runtime.threads import single_threaded_blas, thread_count
from diagnostat.serving.export import update_json, validation_json
from diagnostat.serving.external import ExternalValidation
from diagnostat.serving.update import ModelUpdate
from diagnostat.study.cohorts.membership import membership_table
from diagnostat.study.cohorts.naming import DEVELOPMENT
from diagnostat.study.export import results_json
from diagnostat.study.plan_file import plan_toml
from diagnostat.study.result import StudyResult
from diagnostat.text.blocks import Interactive
from diagnostat.text.language import Say
from diagnostat.wording.relabelled import relabelled


@single_threaded_blas()
def write_study(
    result: StudyResult,
    out: str | Path,
    lang: str = "en",
    n_jobs: int | None = None,
    *,
    style: str | None = None,
) -> None:
    """Write report.html, report.docx, their figures and calculator.html.

    Beside them go model.zip, results.json, study.toml, labels.xlsx, held_out.csv, flagged_rows.csv
    and, with a validation cohort or `where`, cohorts.csv. `style` is "colour" or "grey", or else
    the plan's. `n_jobs` is the study's, unless it is given.

    >>> from diagnostat import run_study
    >>> result = run_study("examples/cirrhosis.csv", "cirrhosis", "yes", folds=2, repeats=1,
    ...                    models="short", bootstraps=0, importance=False, n_jobs=1)
    >>> write_study(result, "results", lang="zh")
    """
    say, style = report_voice(lang), style or result.plan.style
    block = calculator(result.model, say) if result.predicts else None
    report = study_report(relabelled(result), block, say)
    files: dict[str, Content] = {
        "results.json": lambda path: path.write_bytes(results_json(result).encode()),
        "study.toml": plan_toml(replace(result.plan, lang=lang, style=style)),
        "held_out.csv": result.held_out,
        "flagged_rows.csv": result.flagged_rows,
        **_model_files(result.model, block, say),
        **sheet_file(
            result.cohort,
            out,
            lang,
            columns=[each.column for each in result.comparisons],
            strata=result.strata,
            cohorts=[DEVELOPMENT, *result.cohorts],
        ),
    }
    if not result.saved_models:
        del files["model.zip"]
    if result.cohorts or result.cohort.answers.get("where"):
        files["cohorts.csv"] = membership_table(result.cohort, result.cohorts)
    jobs = result.n_jobs if n_jobs is None else thread_count(n_jobs)
    write_report(report, out, files, n_jobs=jobs, style=style)


def write_validation(
    result: ExternalValidation, out: str | Path, lang: str = "en", *, style: str = "colour"
) -> None:
    """Write validation.html, validation.docx, validation.json and their figures.

    >>> from diagnostat import read_table, run_study, validate_model
    >>> table = read_table("examples/cirrhosis.csv")
    >>> result = run_study(table[:200], "cirrhosis", "yes", folds=2, repeats=1,
    ...                    models="short", bootstraps=0, importance=False, n_jobs=1)
    >>> write_validation(validate_model(result.model, table[200:]), "validation")
    """
    files = {"validation.json": validation_json(result)}
    report = validation_report(relabelled(result), report_voice(lang))
    write_report(report, out, files, stem="validation", figures="validation_figures", style=style)


def write_update(
    result: ModelUpdate, out: str | Path, lang: str = "en", *, style: str = "colour"
) -> None:
    """Write report.html, report.docx, their figures, calculator.html, model.zip and update.json.

    >>> from diagnostat import read_table, run_study, update_model
    >>> table = read_table("examples/cirrhosis.csv")
    >>> result = run_study(table[:200], "cirrhosis", "yes", folds=2, repeats=1,
    ...                    models="short", bootstraps=0, importance=False, n_jobs=1)
    >>> write_update(update_model(result.model, table[200:]), "updated")
    """
    say = report_voice(lang)
    block = calculator(result.model, say)
    files = {"update.json": update_json(result), **_model_files(result.model, block, say)}
    files |= sheet_file(result.before.cohort, out, lang)
    write_report(update_report(relabelled(result), block, say), out, files, style=style)


def _model_files(saved: DiagnosticModel, block: Interactive | None, say: Say) -> dict[str, Content]:
    page = {"calculator.html": calculator_page(block, say("Risk calculator"), say)} if block else {}
    return {"model.zip": partial(save_model, saved), **page}
