"""Write a result's files. They replace earlier ones only once all of them are complete."""

from dataclasses import replace
from pathlib import Path

import diagnostat
from diagnostat.fitted.storage import save_model
from diagnostat.report.content import Figure, Report, Section
from diagnostat.report.figures.canvas import save_figures
from diagnostat.report.language import Say
from diagnostat.report.render.html import to_html
from diagnostat.report.render.word import write_word
from diagnostat.report.sections.data import data
from diagnostat.report.sections.external import external_sections
from diagnostat.report.sections.methods import methods
from diagnostat.report.sections.models import models
from diagnostat.report.sections.performance import performance
from diagnostat.report.sections.readable import readable
from diagnostat.report.sections.verdict import verdict
from diagnostat.report.summary import Result, counts, title
from diagnostat.runtime.output import staged_folder, write_csv
from diagnostat.runtime.threads import thread_count
from diagnostat.study.export import results_json, validation_json
from diagnostat.study.external import ExternalValidation
from diagnostat.study.plan_file import plan_toml
from diagnostat.study.result import StudyResult


def write_study(
    result: StudyResult, out: str | Path, lang: str = "en", n_jobs: int | None = 1
) -> None:
    """Write the reports, figures, model.zip, results.json, held_out.csv and flagged_rows.csv."""
    say, out = Say(lang), Path(out)
    sections = [
        part(result, say) for part in (verdict, data, models, performance, readable, methods)
    ]
    with staged_folder(out) as folder:
        (folder / "results.json").write_text(results_json(result), encoding="utf-8")
        (folder / "study.toml").write_text(plan_toml(replace(result.plan, lang=lang)), "utf-8")
        write_csv(result.held_out, folder / "held_out.csv")
        write_csv(result.flagged_rows, folder / "flagged_rows.csv")
        save_model(result.model, folder / "model.zip")
        _write_report(result, sections, say, folder, "report", "figures", thread_count(n_jobs))


def write_validation(result: ExternalValidation, out: str | Path, lang: str = "en") -> None:
    """Write validation.html, validation.docx, validation.json and their figures."""
    say = Say(lang)
    with staged_folder(Path(out)) as folder:
        (folder / "validation.json").write_text(validation_json(result), encoding="utf-8")
        sections = external_sections(result, say)
        _write_report(result, sections, say, folder, "validation", "validation_figures")


def _write_report(
    result: Result,
    sections: list[Section],
    say: Say,
    folder: Path,
    stem: str,
    figures: str,
    n_jobs: int = 1,
) -> list[str]:
    origin = say(
        "diagnostat {version}: a research tool, not a medical device.",
        version=diagnostat.__version__,
    )
    report = Report(title(result, say), say.sentences([counts(result, say), origin]), sections, say)
    (folder / figures).mkdir()
    drawn = {each.name: each for each in report.blocks() if isinstance(each, Figure)}
    save_figures(
        [(each.draw, each.size, folder / figures / name) for name, each in drawn.items()], n_jobs
    )
    svgs = {name: (folder / figures / f"{name}.svg").read_text(encoding="utf-8") for name in drawn}
    (folder / f"{stem}.html").write_text(to_html(report, svgs), encoding="utf-8")
    write_word(report, folder / figures, folder / f"{stem}.docx")
    return list(svgs)
