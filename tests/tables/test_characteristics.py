import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.oneway import anova_oneway

from diagnostat.families.outcome import Outcome
from diagnostat.tables.characteristics import by_group, by_outcome, side_by_side, summarise
from diagnostat.tables.typing.variables import Variable

VARIABLES = (
    Variable("even"),
    Variable("skewed"),
    Variable("sex", ("f", "m")),
    Variable("grade", tuple("abc")),
)


def described(n_groups):
    rng = np.random.default_rng(n_groups)
    groups = rng.integers(n_groups, size=300)
    values = np.column_stack(
        [
            rng.normal(groups * 0.2, 1 + 0.3 * groups),
            np.exp(rng.normal(groups * 0.2)).round(),
            rng.random(300) < 0.3 + 0.1 * groups,
            rng.integers(3, size=300),
        ]
    )
    values[rng.random(values.shape) < 0.1] = np.nan
    parts = [
        [cells[(groups == k) & ~np.isnan(cells)] for k in range(n_groups)] for cells in values.T
    ]
    return by_group(VARIABLES, values, groups, "xyz"[:n_groups]).rows, parts


def test_two_groups_agree_with_scipy():
    (even, skewed, sex, _), parts = described(2)
    welch = stats.ttest_ind(*parts[0][::-1], equal_var=False)
    assert even.test == ("t", pytest.approx(welch.statistic), pytest.approx(welch.pvalue))
    p = stats.mannwhitneyu(*parts[1], use_continuity=False, method="asymptotic").pvalue
    assert skewed.test == ("Z", pytest.approx(stats.norm.isf(p / 2)), pytest.approx(p))
    chi = stats.chi2_contingency([group.counts for group in sex.groups], correction=False)
    assert sex.test == ("χ²", pytest.approx(chi.statistic), pytest.approx(chi.pvalue))
    for row, (a, b), ddof in ((even, parts[0], 1), (sex, parts[2], 0)):
        spread = np.sqrt((a.var(ddof=ddof) + b.var(ddof=ddof)) / 2)
        assert row.difference == pytest.approx(abs(a.mean() - b.mean()) / spread)
    assert skewed.groups[1].quartiles == tuple(np.quantile(parts[1][1], [0.25, 0.5, 0.75]))
    assert even.overall.missing == 300 - sum(map(len, parts[0]))


def test_three_groups_agree_with_scipy_and_statsmodels():
    (even, skewed, _, grade), parts = described(3)
    welch, ranks = anova_oneway(parts[0], use_var="unequal"), stats.kruskal(*parts[1])
    assert even.test[1:] == pytest.approx((welch.statistic, welch.pvalue))
    assert skewed.test[1:] == pytest.approx(tuple(ranks))
    chi = stats.chi2_contingency([group.counts for group in grade.groups])
    assert grade.test.p_value == pytest.approx(chi.pvalue)


@pytest.mark.parametrize(
    ("table", "p"),  # from R's fisher.test
    [
        ([[3, 1], [1, 3]], 0.4857),
        ([[1, 2, 1, 0], [3, 3, 6, 1], [10, 10, 14, 9], [6, 7, 12, 11]], 0.7827),
    ],
)
def test_small_counts_get_fishers_test(table, p):
    groups, cells = np.repeat(np.indices(np.shape(table)).reshape(2, -1), np.ravel(table), axis=1)
    variable = Variable("v", tuple("abcd"[: len(table[0])]))
    (row,) = by_group([variable], cells[:, None] * 1.0, groups, "wxyz"[: len(table)]).rows
    assert row.test.name == "Fisher" and row.test.p_value == pytest.approx(p, abs=0.012)


def test_survival_has_no_test_and_an_empty_group_no_error():
    values, y = (
        np.array([[1.0], [2], [np.nan], [np.nan]]),
        np.array([[1, 0], [2, 0], [3, 1], [4, 1]]),
    )
    (row,) = by_outcome(VARIABLES[:1], values, Outcome("dead", "1", "0", time="t"), y).rows
    assert row.test is None and np.isnan(row.difference) and row.groups[1].missing == 2


def test_saved_summaries_give_the_same_difference():
    rows, parts = described(2)
    cohorts = {
        k: [summarise(v, part[k]) for v, part in zip(VARIABLES, parts, strict=True)] for k in (0, 1)
    }
    found = side_by_side(VARIABLES, cohorts).rows
    assert [row.difference for row in found] == [row.difference for row in rows]
