import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from diagnostat import DataError
from diagnostat.imbalance import neighbours
from diagnostat.imbalance.kernels.scan import Vote
from diagnostat.imbalance.metric import Metric, fit_metric
from diagnostat.imbalance.neighbours import nearest_neighbours


def euclidean(n_columns):
    return Metric(np.ones(n_columns), np.zeros(n_columns, bool))


def assert_exact(cells, k, metric, queries):
    """Compare with every pair's float64 distance, taken from the columns' differences."""
    found = nearest_neighbours(cells, k, metric, queries=queries)
    numbers, codes = cells[:, ~metric.categorical], cells[:, metric.categorical]
    squared = (codes[queries, None] != codes).sum(axis=2).astype(float)
    if numbers.size:
        weights = metric.weights[~metric.categorical] ** 2
        squared += cdist(numbers[queries], numbers, "sqeuclidean", w=weights)
    squared[np.arange(len(queries)), queries] = np.inf
    assert_allclose(found.distances, np.sqrt(np.sort(squared)[:, :k]), rtol=1e-12, atol=0)
    assert_allclose(found.distances**2, np.take_along_axis(squared, found.rows, 1), rtol=1e-13)
    assert (np.diff(np.sort(found.rows)) > 0).all()


SHAPES = {
    "normal": lambda random, size: random.normal(size=size),
    "correlated": lambda random, size: random.normal(size=size).cumsum(axis=1),
    "ties": lambda random, size: random.integers(3, size=size).astype(float),
    "near ties": lambda random, size: random.integers(3, size=size) + 1e-9 * random.random(size),
    "chains of ties": lambda random, size: (
        random.integers(3, size=size) + 1e-11 * random.random(size)
    ),
    "duplicates": lambda random, size: random.normal(size=size)[
        random.integers(size[0] // 4 + 1, size=size[0])
    ],
    "constant": lambda random, size: np.full(size, 7.0),
    "offset": lambda random, size: random.normal(size=size) + 1e12,
    "far clusters": lambda random, size: (
        random.normal(size=size) + 10.0 ** random.choice([0, 5, 7, 9], size=(size[0], 1))
    ),
    "heavy tails": lambda random, size: random.standard_cauchy(size) ** 3,
    "unlike scales": lambda random, size: random.random(size) * np.logspace(-8, 8, size[1]),
    "sorted": lambda random, size: np.sort(random.normal(size=size), axis=0),
    "huge": lambda random, size: random.normal(size=size) * 1e100,
    "tiny": lambda random, size: random.normal(size=size) * 1e-22,
    "poles": lambda random, size: (  # the lowest scores, and gaps about as fine as the rounding
        random.choice([-1, 1], (size[0], 1)) + 1e-4 * random.normal(size=size)
    ),
    "mostly one row": lambda random, size: (
        random.normal(size=size) * (random.random((size[0], 1)) < 0.05)
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n_columns", [1, 2, 5, 14, 65, 500])
def test_distances_equal_brute_force(shape, n_columns):
    random = np.random.default_rng([n_columns, list(SHAPES).index(shape)])
    largest = random.integers(2_000, 3_000) if n_columns < 65 else 300
    for n_rows in (2, random.integers(3, 64), random.choice([64, 65, 128, 129]), largest):
        cells = SHAPES[shape](random, (n_rows, n_columns))
        k = min(random.choice([1, 3, 5, 70]), n_rows - 1)
        assert_exact(cells, k, euclidean(n_columns), random.permutation(n_rows)[:300])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("scanned", [False, True])
def test_a_wide_table_is_exact_with_or_without_the_tree(shape, scanned, monkeypatch):
    monkeypatch.setattr(neighbours, "_defeats_a_tree", lambda _: scanned)
    random = np.random.default_rng(list(SHAPES).index(shape))
    assert_exact(SHAPES[shape](random, (700, 41)), 3, euclidean(41), random.permutation(700)[:270])


@pytest.mark.parametrize("n_numbers", [0, 1, 4])
@pytest.mark.parametrize("n_rows", [150, 2_500])
def test_mixed_distances_equal_brute_force(n_numbers, n_rows):
    random = np.random.default_rng(n_numbers)
    codes = random.integers([1, 2, 3, 16, 90], size=(n_rows, 5)) * 2.5
    cells = np.hstack([codes, random.lognormal(size=(n_rows, n_numbers)) * 50])
    metric = fit_metric(cells, np.arange(cells.shape[1]) < 5)
    assert_allclose(metric.weights[5:], 1 / cells[:, 5:].std(axis=0))
    assert_exact(cells, 5, metric, np.arange(150))


@pytest.mark.parametrize("n_columns", [14, 80])
def test_units_and_constant_columns_change_no_neighbour(n_columns):
    random = np.random.default_rng(n_columns)
    cells = random.normal(size=(400, n_columns))
    distances = cdist(cells, cells, "seuclidean", V=cells.var(axis=0))
    rescaled = cells * 10.0 ** random.integers(-200, 200, n_columns)
    rescaled = np.insert(rescaled, [0, 3, 9], [0.0, 7.0, 1e300], axis=1)
    found = nearest_neighbours(rescaled, 5, fit_metric(rescaled, np.zeros(n_columns + 3, bool)))
    assert_array_equal(found.rows, distances.argsort()[:, 1:6])


@pytest.mark.parametrize("n_values", [1, 2, 40])
def test_ties_favour_no_part_of_the_table(n_values):
    cells = np.arange(4_000.0)[:, None] % n_values
    rows = nearest_neighbours(cells, 3, euclidean(1)).rows
    for half in (rows[:2_000], rows[2_000:]):
        assert np.mean(half < 2_000) == pytest.approx(0.5, abs=0.04)
    assert len(np.unique(rows)) > 3_000


def test_copies_in_a_wide_table_favour_no_part_of_it():
    cells = np.tile(np.random.default_rng(0).normal(size=(100, 40)), (12, 1))
    assert neighbours._defeats_a_tree(cells[:48])
    rows = nearest_neighbours(cells, 3, euclidean(40)).rows
    assert (rows % 100 == np.arange(1_200)[:, None] % 100).all()
    assert np.mean(rows < 600) == pytest.approx(0.5, abs=0.04)


def test_threads_change_nothing_and_progress_reaches_the_end():
    cells = np.random.default_rng(0).integers(4, size=(6_000, 6)).astype(float)
    steps = []
    alone = nearest_neighbours(cells, 3, euclidean(6), n_jobs=1)
    shared = nearest_neighbours(
        cells, 3, euclidean(6), n_jobs=3, progress=lambda *step: steps.append(step)
    )
    assert_array_equal(alone.rows, shared.rows)
    assert steps[-1] == (len(steps), len(steps)) and len(steps) > 1


def test_more_neighbours_than_rows_is_refused():
    with pytest.raises(DataError, match="3 rows cannot have 3 neighbours"):
        nearest_neighbours(np.eye(3), 3, euclidean(3))


@pytest.mark.parametrize("cells", [[0, 1, np.nan], [0, 1, np.inf], [-1e308, 0, 1e308]])
def test_unmeasurable_column_is_refused(cells):
    with pytest.raises(DataError, match="Predictor number 2"):
        fit_metric(np.column_stack([[1.0, 2.0, 3.0], cells]), np.zeros(2, bool))


@pytest.mark.parametrize(("k", "tolerated"), [(3, 1), (3, 0), (4, 2), (70, 35)])
@pytest.mark.parametrize("shape", ["normal", "ties", "duplicates"])
def test_ending_a_wide_search_early_changes_no_vote(shape, k, tolerated):
    random = np.random.default_rng([k, tolerated])
    classes = random.choice(3, 1_500, p=[0.3, 0.68, 0.02])
    cells, metric = SHAPES[shape](random, (1_500, 60)), euclidean(60)
    assert neighbours._defeats_a_tree(cells[:48])
    whole, early = (
        nearest_neighbours(cells, k, metric, vote=vote).rows
        for vote in (None, Vote(classes, tolerated))
    )
    outvoted = (classes[whole] != classes[:, None]).sum(axis=1) > tolerated
    assert_array_equal((classes[early] != classes[:, None]).sum(axis=1) > tolerated, outvoted)
    assert_array_equal(early[outvoted], whole[outvoted])
    assert 0 < outvoted.mean() < 1


@pytest.mark.parametrize("n_columns", [14, 60])
def test_a_scan_of_many_leaves_with_far_rows_is_exact(n_columns, monkeypatch):
    monkeypatch.setattr(neighbours, "_defeats_a_tree", lambda _: True)
    random = np.random.default_rng(n_columns)
    cells = random.normal(size=(4_500, n_columns))
    cells[:40] += 10.0 ** random.integers(1, 9, size=(40, 1))
    assert_exact(cells, 5, euclidean(n_columns), np.arange(100))
