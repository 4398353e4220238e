"""The Word file says what the page says, and the calculator gives what `predict` gives."""

import unicodedata

import numpy as np
import pandas as pd
from audit.reading import numbers
from audit.ward import OLDEST, PRIVATE_TEXT
from pages import word_text

_TYPED_PATIENTS = 25
_TYPE = """patients => patients.map(patient => {
    for (const label of document.querySelectorAll(".field label"))
        label.control.value = patient[label.textContent] ?? "";
    document.querySelector("form").dispatchEvent(new Event("input"));
    return [...document.querySelectorAll(".output")].map(e => JSON.parse(e.dataset.values)[0]);
})"""


def _bare(text):
    """Word's cells have narrow brackets in Chinese too."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def word_has_the_pages_tables_and_verdict(run):
    text = word_text(run.out / "report.docx")
    lines = set(map(_bare, text.splitlines()))
    cells = {_bare(cell) for table in run.report.tables for row in table.rows for cell in row}
    assert not (absent := cells - lines - {""}), f"Word lacks the cells {sorted(absent)[:5]}"
    assert set(numbers(run.report.part("verdict"))) <= set(numbers(text)), "Word's verdict differs"


def the_calculator_gives_predicts_risks(run):
    """It is typed what the cells mean, so this also shows that `predict` read them rightly."""
    path, results = run.out / "calculator.html", run.results
    final = results["models"][results["recommended"]]
    if not path.exists():
        assert not (results["predicts"] and final.get("terms")), "an equation has no calculator"
        return
    patients = run.truth[(run.truth["age"] <= OLDEST) & (run.truth["lesion"] != PRIVATE_TEXT)]
    patients = patients.head(_TYPED_PATIENTS)
    typed = [
        {run.ward.printed(name): str(cell) for name, cell in row.items() if pd.notna(cell)}
        for row in patients.drop(columns="eligible", errors="ignore").to_dict("records")
    ]
    with run.browser().new_page() as page:
        page.set_content(path.read_text(encoding="utf-8"))
        shown = page.evaluate(_TYPE, typed)
    shown_model = results["recommended" if "equation" in final else "readable"]
    expected = run.predict(model=shown_model).loc[patients.index]
    if run.family == "multinomial":
        values = expected[[f"risk:{label}" for label in results["classes"]]].to_numpy()
    else:
        values = run.values(expected).reshape(len(patients), -1)
    assert sum(map(bool, shown)) > len(shown) / 2, "the calculator refuses the study's patients"
    for row, outputs, value in zip(typed, shown, values, strict=True):
        # It gives nothing for a patient whose every field is blank.
        assert not outputs or np.allclose(outputs[: len(value)], value, atol=1e-6), (
            f"the calculator gives {outputs}, and predict {value}, for {row}"
        )
