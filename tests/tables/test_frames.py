import numpy as np
import pandas as pd
import pytest

from diagnostat import SMOTE, DataError, MahalanobisClassifier, relative_importance
from diagnostat.tables.design.features import matrix_and_design, matrix_for
from diagnostat.tables.design.groups import group_labels

ROWS = 120
Y = np.arange(ROWS) % 3 == 0
X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=ROWS)})
NUMBERS = [f"{1 + row % 30 / 10:.1f}" for row in range(ROWS)]


@pytest.mark.parametrize("fit", [MahalanobisClassifier().fit, SMOTE().fit])
@pytest.mark.parametrize(
    ("cells", "found"),
    [
        ([*NUMBERS[:-1], "<0.5"], ", with '<0.5' in row 120"),
        (["haemolysed", *map(float, NUMBERS[1:])], ", with 'haemolysed' in row 1"),
        (["<1"] * 90 + NUMBERS[:30], ", with '<1' in row 1"),
    ],
)
def test_a_measurement_with_stray_text_is_refused(fit, cells, found):
    with pytest.raises(DataError, match=f"'crp' holds numbers as text{found}"):
        fit(X.assign(crp=cells), Y)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["0", "1", "2", "3+"] * 30, 4),
        ([f"ward {row % 15}" for row in range(ROWS)], 15),
        (pd.Categorical(NUMBERS), 30),
    ],
)
def test_grades_labels_and_declared_codes_stay_categories(cells, levels):
    assert matrix_and_design(X.assign(kind=cells))[0].shape == (ROWS, levels)


@pytest.mark.parametrize("cells", [NUMBERS, [f"{n}%" for n in NUMBERS], ["1", "2", "5"] * 40])
def test_digits_held_as_text_are_numbers_everywhere(cells):
    text, numbers = X.assign(crp=cells), X.assign(crp=[float(c.rstrip("%")) for c in cells])
    matrix, design = matrix_and_design(text)
    assert matrix.tolist() == numbers.to_numpy().tolist()
    assert matrix_for(text, design).tolist() == matrix.tolist()
    y = X.x + numbers.crp + Y
    assert relative_importance(text, y).shares.equals(relative_importance(numbers, y).shares)


@pytest.mark.parametrize(
    "groups",
    [["g", None, "g"], {"a": "g", "c": "g"}, {"g": ["a", "c"]}, pd.Series({"c": "g", "a": "g"})],
)
def test_every_way_to_write_groups_means_the_same(groups):
    assert group_labels(["a", "b", "c"], groups) == {"a": "g", "c": "g"}


def test_a_sampler_takes_declared_codes():
    resampled, _ = SMOTE(categorical_features="code").fit_resample(X.assign(code=NUMBERS), Y)
    assert set(resampled["code"]) == set(NUMBERS)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (pd.date_range("2020", periods=ROWS), "holds dates"),
        (pd.to_timedelta(np.arange(ROWS) % 20, "D"), "holds durations"),
        ([f"P{row}" for row in range(ROWS)], "has 120 different texts"),
    ],
)
def test_dates_durations_and_identifiers_are_no_categories(cells, message):
    with pytest.raises(DataError, match=f"'odd' {message}"):
        MahalanobisClassifier().fit(X.assign(odd=cells), Y)
