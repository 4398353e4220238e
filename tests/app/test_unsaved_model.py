"""A study whose final model holds patients' rows, and so has no file."""

from importlib.metadata import version

from hospitals import patients
from visitor import QUICK, Visitor


def test_neither_the_page_nor_the_report_names_a_model_file(tmp_path):
    user, table = Visitor(tmp_path), patients(0).drop(columns="patient_id")
    options = QUICK | {"models": "svm"}
    run = user.submit(user.open(table, "ward.csv"), "study", outcome="ill", event="yes", **options)
    assert run.state == "done", (run.error, run.questions)
    page, facts = user.page(run), user.facts(run)
    assert "The model made" in page and 'id="use-model"' not in page
    assert "Support vector machine" in facts.values() and "File" not in facts
    report = (run.results / "report.html").read_text(encoding="utf-8")
    assert "no model was saved" in report and "model.zip" not in report
    assert "___" in report.partition("The full model")[2].partition("</tr>")[0]
    assert f"fitted with scikit-learn {version('scikit-learn')}" in report
