"""Sample sizes against R's pmsampsize 1.1.3 and Python's pmvalsampsize 0.2.1.

Both simulate the distribution that we integrate, so they agree with us to about 1%.
"""

import json

import numpy as np
import pytest

from diagnostat import DataError
from diagnostat.cli.app import run
from diagnostat.planning import sample_size


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ((24, 0.174, 0.89), [617, 661, 221]),
        ((10, 0.3, 0.75), [514, 255, 323]),
        ((30, 0.05, 0.7), [10564, 1793, 73]),
    ],
)
def test_development_agrees_with_pmsampsize(given, expected):
    found = sample_size(*given)
    assert list(found.development_criteria.values())[:3] == pytest.approx(expected, rel=0.01)
    assert found.development == max(found.development_criteria.values())


def test_the_mean_error_needs_461_patients_as_in_riley_2020():
    found = sample_size(10, 0.3, 0.8)
    assert found.development == found.development_criteria["mean_error"] == 461
    assert sample_size(10, 0.7, 0.8).development == 461
    assert "mean_error" not in sample_size(31, 0.3, 0.8).development_criteria


def test_survival_equals_pmsampsizes_example():
    found = sample_size(30, rate=0.065, follow_up=2.07, horizon=2, r2=0.051)
    shrinkage, optimism, overall = found.development_criteria.values()
    assert (shrinkage, optimism, found.events(found.development)) == (5143, 1039, 692)
    assert found.risk == pytest.approx(0.122, abs=5e-4)

    def margin(patients):
        rates = 0.065 + np.array([-1.96, 1.96]) * np.sqrt(0.065 / (2.07 * patients))
        return np.abs(1 - np.exp(-2 * rates) - found.risk).max()

    assert margin(overall) <= 0.05 < margin(overall - 1)
    assumed = sample_size(30, rate=0.065, follow_up=2.07, horizon=2)
    assert assumed.r2 == pytest.approx(0.15 * 0.555, abs=1e-4) and "guess" in repr(assumed)


@pytest.mark.parametrize(
    "wrong", [{"rate": 6.5}, {"horizon": None}, {"r2": 0.6}, {"auc": 0.7}, {"follow_up": 0}]
)
def test_impossible_values_for_survival_are_refused(wrong):
    with pytest.raises(DataError, match=next(iter(wrong))):
        sample_size(10, **{"rate": 0.065, "follow_up": 2, "horizon": 2} | wrong)


def test_a_given_r2_equals_pmsampsize_and_gives_back_its_auc():
    criteria = sample_size(24, 0.174, r2=0.288).development_criteria
    assert list(criteria.values())[:3] == [623, 662, 221]
    assert sample_size(5, 0.2, r2=sample_size(5, 0.2, 0.8).r2).auc == pytest.approx(0.8)
    assert "customary guess" in repr(sample_size(5, 0.2))


@pytest.mark.parametrize(
    ("prevalence", "auc", "threshold", "expected"),
    [(0.3, 0.75, 0.25, [898, 2859, 433, 497]), (0.174, 0.89, 0.2, [1826, 2128, 300, 578])],
)
def test_validation_agrees_with_pmvalsampsize(prevalence, auc, threshold, expected):
    found = sample_size(10, prevalence, auc, threshold=threshold).validation_criteria
    assert list(found.values()) == pytest.approx(expected, rel=0.005)
    assert found["auc"] == expected[2]


@pytest.mark.parametrize(
    "wrong",
    [
        *({"auc": auc} for auc in (0.5, 1, 75, float("nan"))),
        *({"prevalence": share} for share in (30, 0, None)),
        *({"terms": 0}, {"r2": 0.9}, {"auc": 0.7, "r2": 0.1}, {"threshold": 20}),
    ],
)
def test_impossible_values_are_refused(wrong):
    with pytest.raises(DataError, match=next(iter(wrong))):
        sample_size(**{"terms": 10, "prevalence": 0.3} | wrong)


def test_the_command(capsys):
    line = ["sample-size", "--terms", "10", "--prevalence", "0.3", "--auc", "0.75"]
    assert run([*line, "--json"]) == 0
    needed = json.loads(capsys.readouterr().out)["development"]
    assert run(line) == 0
    assert f"at least {needed} patients" in capsys.readouterr().out
