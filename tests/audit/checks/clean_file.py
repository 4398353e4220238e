"""A paper's figures do not depend on how its table was written."""

import numpy as np
from audit.case import READING
from audit.ward import is_analysed

_MENDING = (
    *("convert", "valid", "fill", "missing", "recode", "censored", "numeric", "derive", "where"),
    *READING,
)


def _assert_same(run, file, **changes):
    out = run.folder / "again"
    run.again(file, out, **changes)
    first, second = run.figures(run.out), run.figures(out)
    for name, values in first.items():
        same = np.shape(values) == np.shape(second[name])
        assert same and np.allclose(values, second[name], 1e-5, equal_nan=True), f"{name} differs"


def a_clean_file_gives_the_same(run):
    """Rows that are not analysed stay, without an outcome: they are part of a survey's design."""
    truth = run.truth.assign(outcome=run.truth["outcome"].where(is_analysed(run.truth)))
    truth = truth.drop(columns="eligible", errors="ignore")
    _assert_same(run, run.ward.write(truth, run.folder / "clean", "csv"), **dict.fromkeys(_MENDING))


def reordered_rows_give_the_same(run):
    cells = run.cells.sample(frac=1, random_state=0)
    _assert_same(run, run.ward.write(cells, run.folder / "reordered"))
