from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.stats.contingency_tables import mcnemar as their_mcnemar
from statsmodels.stats.inter_rater import cohens_kappa

from diagnostat import DataError, markers
from diagnostat.biomarkers.agreement import mcnemar

RNG = np.random.default_rng(0)
ILL = np.arange(150) % 3 == 0
SCAN, STRIP = (RNG.random(150) < np.where(ILL, *rates) for rates in ((0.9, 0.2), (0.7, 0.1)))
TABLE = pd.DataFrame({"scan": SCAN * 1, "strip": STRIP * 1, "ill": ILL * 1})


def written(called, positive, negative):
    return pd.DataFrame({"test": np.where(called, positive, negative), "ill": ILL * 1})


@pytest.mark.parametrize("labels", [("阳性", "阴性"), ("+", "-"), (1, 2), (2, 1), ("Pos", "Neg")])
def test_any_spelling_gives_the_same_table(labels):
    found = markers(written(SCAN, *labels), "ill").best
    assert found.positive_if == f"= {labels[0]}" and found.held_out is None
    counts = found.apparent.true_positives, found.apparent.false_positives
    assert counts == (np.sum(SCAN & ILL), np.sum(SCAN & ~ILL))


def test_a_useless_test_is_not_turned_round_but_a_clearly_reversed_one_is():
    useless = (np.arange(150) % 2 == 0) & ~(ILL & (np.arange(150) < 20))
    found = markers(written(useless, "阳性", "阴性"), "ill").best
    assert found.cutoff == "阳性" and found.auc.estimate < 0.5
    turned = markers(written(~SCAN, "阳性", "阴性"), "ill")
    assert turned.best.cutoff == "阴性" and "the negative result" in repr(turned)


@pytest.mark.parametrize("labels", [("阳性", "阴性"), (1, 2)])
def test_the_user_can_name_the_positive_result(labels):
    table = written(~SCAN, *labels)
    found = markers(table, "ill", cutoffs={"test": labels[0]}).best
    assert found.apparent.true_positives == np.sum(~SCAN & ILL)
    with pytest.raises(DataError, match="give its positive result"):
        markers(written(SCAN, "阳性", "阴性"), "ill", cutoffs="test>1")


def test_a_test_with_no_false_positive_raises_no_question():
    assert markers(written(STRIP & ILL, "+", "-"), "ill").best.apparent.false_positives == 0


def test_kappa_equals_statsmodels_and_follows_the_prevalence():
    cells = pd.crosstab(ILL, SCAN).to_numpy()
    kappa, expected = (
        markers(TABLE, "ill").markers["scan"].apparent.measures["kappa"],
        cohens_kappa(cells),
    )
    assert_allclose(
        [kappa.estimate, kappa.variance * 149 / 150], [expected.kappa, expected.var_kappa]
    )
    rare = markers(TABLE, "ill", prevalence=0.05).markers["scan"].apparent.measures["kappa"]
    population = cells / cells.sum(axis=1, keepdims=True) * [[0.95], [0.05]]
    assert_allclose(rare.estimate, cohens_kappa(population).kappa)
    perfect = markers(written(ILL, "+", "-"), "ill", accept="test").best.apparent.measures["kappa"]
    assert perfect.upper == 1 and 0.9 < perfect.lower < 0.96


def test_mcnemar_is_exact_within_each_class_on_the_patients_with_both():
    table = TABLE.assign(scan=TABLE.scan.mask(TABLE.index < 20))
    result, both = markers(table, "ill"), table.dropna()
    for row in result.mcnemar.itertuples():
        side = int(row.measure == "sensitivity")
        own = both[both.ill == side]
        assert_allclose(row.p_value, their_mcnemar(pd.crosstab(own.scan, own.strip)).pvalue)
        assert_allclose([row.n, row.share_first], [len(own), np.mean(own[row.first] == side)])
    against = their_mcnemar(pd.crosstab(ILL, STRIP)).pvalue
    assert_allclose(result.markers["strip"].p_against_reference, against)


def test_mcnemar_with_repeated_patients_equals_enumeration():
    first, second = np.random.default_rng(1).random((2, 24)) < [[0.8], [0.4]]
    patients = np.arange(24) // 3
    gaps = np.bincount(patients, first * 1.0 - second)
    totals = np.array(list(product((-1, 1), repeat=8))) @ gaps
    assert_allclose(mcnemar(first, second, patients), np.mean(abs(totals) >= abs(gaps.sum())))


def test_a_searched_cut_off_gets_no_mcnemar_test():
    table = TABLE.assign(level=np.random.default_rng(2).normal(ILL))
    assert len(markers(table, "ill").mcnemar) == 2
    assert len(markers(table, "ill", cutoffs="level>0.5").mcnemar) == 6
