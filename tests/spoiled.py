"""Clean simulated tables, and the ways in which hospitals' tables are spoiled."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from diagnostat import DataError
from diagnostat.tables.cohort import prepare_cohort

FAMILIES = ("binomial", "gaussian", "multinomial", "ordinal", "cox")
# Each measurement's median, its spread on the log scale, its decimals, and its other unit.
MEASUREMENTS = [
    (80, 0.35, 0, 1 / 88.4),
    (5.5, 0.25, 1, 18),
    (168, 0.06, 0, 0.01),
    (130, 0.13, 0, 0.1),
    (5.0, 0.2, 2, 38.67),
    (14, 0.45, 1, 1 / 17.1),
    (6.5, 0.35, 1, 1000),
]


@dataclass
class Case:
    table: pd.DataFrame
    options: dict
    name: str  # the measurement that matters, or the column that was added; it gives no hint
    risk: np.ndarray
    other_unit: float
    # Whether a cohort that was prepared without a question is as good as the clean one.
    is_right: Callable = field(default=lambda cohort: False)


def clean_case(rng, family):
    n = int(rng.choice([120, 300, 1000]))
    median, spread, digits, other_unit = MEASUREMENTS[rng.integers(len(MEASUREMENTS))]
    z, name = rng.normal(size=n), str(rng.choice(["v7", "指标甲", "Marker B"]))
    table = pd.DataFrame(
        {
            "age": rng.normal(62, 12, n).clip(18, 97).round(),
            "sex": rng.choice(["F", "M"], n),
            name: (median * np.exp(spread * z)).round(digits),
            "skewed": np.exp(rng.normal(2, rng.uniform(0.5, 1.4), n)).round(1),
            "count": rng.negative_binomial(2, rng.uniform(0.3, 0.7), n),
            "grade": rng.integers(1, rng.integers(4, 7), n),
            "mostly_zero": (rng.gamma(2, 12, n) * (rng.random(n) < 0.4)).round(),
            "signed": (rng.standard_t(6, n) * 3).round(1),
            "gappy": np.where(rng.random(n) < 0.2, np.nan, rng.normal(38, 5, n).round(1)),
            "saturation": (100 - rng.gamma(2, 1.8, n)).round(),
        }
    )
    risk = z + 0.03 * (table.age.to_numpy() - 62) + 0.2 * (table.grade.to_numpy() - 2)
    noisy, options = risk + rng.logistic(size=n), {"family": family}
    if family == "binomial":
        table["y"] = (noisy > rng.uniform(0, 1.5)).astype(int)
    elif family == "gaussian":
        table["y"] = (50 + 5 * noisy).round(1)
    elif family == "cox":
        times, ends = rng.exponential(40 * np.exp(-0.7 * risk)), rng.uniform(10, 80, n)
        table["y"], table["t"] = (times < ends).astype(int), np.minimum(times, ends).round(1) + 0.1
        options["time"] = "t"
    else:
        table["y"] = np.digitize(noisy, [-0.7, 1.2])
    return Case(table, options, name, risk, other_unit)


def _bad(case):
    """The patients with the worse outcome."""
    y = case.table.y
    return (y > (y.median() if case.options["family"] == "gaussian" else y.max() - 1)).to_numpy()


def _column(cohort, name):
    return cohort.values[:, [variable.name for variable in cohort.variables].index(name)]


def _replace_cells(case, chosen, cells):
    """It stays right if the measurement's slope moves by under a fifth."""
    before = np.polyfit(case.table[case.name], case.risk, 1)[0]
    case.table[case.name] = case.table[case.name].mask(chosen, cells)

    def is_right(cohort):
        values = _column(cohort, case.name)
        known = ~np.isnan(values)
        return (
            abs(np.polyfit(values[known], case.risk[cohort.rows][known], 1)[0] / before - 1) < 0.2
        )

    case.is_right = is_right


def _some(case, rng, low, high):
    n = len(case.table)
    return rng.permutation(n) < max(1, round(n * rng.uniform(low, high)))


def missing_code(case, rng):
    code = rng.choice([999, 9999, 888, -1, -9, -99, 0, 999.9])
    _replace_cells(case, _some(case, rng, 0.01, 0.3), code)


def code_in_a_scale(case, rng):
    case.name = "grade"
    case.table["grade"] = case.table.grade.mask(
        _some(case, rng, 0.03, 0.2), rng.choice([9, 99, -1])
    )


def second_unit(case, rng):
    _replace_cells(case, _some(case, rng, 0.03, 0.5), case.table[case.name] * case.other_unit)


def wild_value(case, rng):
    cells = case.table[case.name] * rng.choice([10, 100, 1000])
    _replace_cells(case, _some(case, rng, 0, 0.01), cells)


def dash_for_negative(case, rng):
    cells = (np.exp(case.risk / 2)).round(2)
    below = cells < np.quantile(cells, rng.uniform(0.15, 0.6))
    case.table[case.name] = np.where(below, rng.choice(["-", "—"]), cells.astype(str))


def copied_rows(case, rng):
    n = len(case.table)
    source = np.append(np.arange(n), rng.integers(n, size=int(n * rng.uniform(0.1, 2))))
    source = rng.permutation(source)
    case.table = case.table.iloc[source].assign(no=np.arange(len(source)) + 1)
    case.is_right = lambda cohort: np.array_equal(np.sort(source[cohort.rows]), np.arange(n))


def _groups_alike(cohort, truth):
    found = cohort.patients
    return found is not None and np.array_equal(found, pd.factorize(truth[cohort.rows])[0])


def unknown_identifier(case, rng):
    n = len(case.table) // 3
    source = np.repeat(np.arange(n), rng.integers(2, 5, n))
    source = rng.permutation(source) if rng.random() < 0.5 else source
    numbers = [rng.choice(900_000, n, replace=False) + 1000, np.arange(n) + 101][rng.integers(2)]
    case.table, case.name = case.table.iloc[source].reset_index(drop=True), "k"
    case.table["signed"] = rng.normal(0, 3, len(source)).round(2)
    case.table.insert(rng.integers(3), "k", numbers[source])
    case.is_right = lambda cohort: _groups_alike(cohort, source) and "k" in cohort.set_aside


def later_test(case, rng):
    n, bad = len(case.table), _bad(case)
    done = bad & (rng.random(n) < rng.uniform(0.6, 1))
    results = [rng.choice(["low", "high"], n), rng.gamma(3, 4, n).round(1)][rng.integers(2)]
    case.table["w"], case.name = pd.Series(results).where(done), "w"


def copy_of_the_outcome(case, rng):
    y = case.table.y
    case.table["w"], case.name = (3 * y + rng.normal(0, 0.1 * y.std(), len(y))).round(2), "w"


def follow_up_time(case, rng):
    n = len(case.table)
    ends = rng.uniform(rng.uniform(100, 600), 1000, n)
    case.name = str(rng.choice(["w", "fu_days", "随访时间", "days in study", "OS"]))
    case.table[case.name] = np.where(_bad(case), ends * rng.beta(1, 1.5, n), ends).round() + 1


def tick_box(case, rng):
    ticked = _some(case, rng, 0.1, 0.6)
    tick = [1, "x", "√", "是", "Yes", "Checked"][rng.integers(6)]
    case.table["w"], case.name = pd.Series(tick, case.table.index).where(ticked), "w"
    case.is_right = lambda cohort: (
        "w" not in cohort.set_aside and (np.array_equal(_column(cohort, "w"), ticked))
    )


def skipped_question(case, rng):
    n, asked = len(case.table), _some(case, rng, 0.3, 0.7)
    no, yes = [("No", "Yes"), ("否", "是"), (0, 1), (2, 1)][rng.integers(4)]
    answers = [np.where(rng.random(n) < 0.6, yes, no), rng.gamma(2, 10, n).round()][rng.integers(2)]
    case.table["gate"], case.table["w"] = np.where(asked, yes, no), pd.Series(answers).where(asked)
    case.name = "w"
    case.is_right = lambda cohort: bool(np.all(_column(cohort, "w")[~asked] == 0))


def empty_rows(case, rng):
    n = len(case.table)
    outcomes = case.table.filter(["y", "t"]).sample(n, replace=True, random_state=rng)
    case.table = pd.concat([case.table, outcomes], ignore_index=True)
    case.is_right = lambda cohort: cohort.rows.tolist() == list(range(n))


def split_records(case, rng):
    case.name = str(rng.choice(["record_id", "病案号", "k"]))
    case.table.insert(0, case.name, np.arange(len(case.table)) + 1)
    later = case.table.filter([case.name, "y", "t", "signed"])
    parts = [case.table.drop(columns=["y", "t"], errors="ignore"), later]
    case.table = pd.concat(parts).sort_values(case.name, kind="stable")


def cell_counts(case, rng):
    case.name = str(rng.choice(["w", "n", "例数"]))
    case.table = case.table.groupby(["sex", "grade", "y"]).size().rename(case.name).reset_index()


def matched_sets(case, rng):
    bad, controls = _bad(case), int(rng.integers(1, 4))
    sets = min(bad.sum(), (~bad).sum() // controls)
    rows = np.append(np.flatnonzero(bad)[:sets], np.flatnonzero(~bad)[: sets * controls])
    case.name = str(rng.choice(["w", "pair_id", "配对号"]))
    case.table = case.table.iloc[rows].assign(**{case.name: np.arange(len(rows)) % sets + 1})


def number_codes(case, rng):
    n = len(case.table)
    high = rng.random(n) < np.where(_bad(case), 0.8, 0.2)
    case.table["w"] = np.where(high, rng.choice([2, 4], n), rng.choice([1, 3, 5], n))
    case.name = "w"


SPOILERS = {
    **dict.fromkeys((missing_code, code_in_a_scale, second_unit, wild_value), FAMILIES),
    **dict.fromkeys((dash_for_negative, copied_rows, unknown_identifier, later_test), FAMILIES),
    **dict.fromkeys((copy_of_the_outcome, tick_box, skipped_question, empty_rows), FAMILIES),
    **dict.fromkeys((split_records, number_codes), FAMILIES),
    cell_counts: ("binomial", "multinomial", "ordinal"),
    **dict.fromkeys((follow_up_time, matched_sets), ("binomial",)),
}


def spoiled_case(spoil, seed):
    """With no `spoil`, a clean table. The seed chooses the family too."""
    rng, families = np.random.default_rng(seed), SPOILERS.get(spoil, FAMILIES)
    case = clean_case(rng, families[seed % len(families)])
    if spoil:
        spoil(case, rng)
    return case


def prepared(case, **options):
    """The cohort and no questions, or None and the questions."""
    try:
        return prepare_cohort(case.table, "y", analysis="regress", **case.options | options), []
    except DataError as error:
        if not error.questions:
            raise
        return None, error.questions


def verdict(case):
    """Whether the fault was asked about, came out right all the same, or was missed."""
    cohort, questions = prepared(case)
    if any(case.name in question.columns for question in questions):
        return "asked"
    if questions:  # about something else
        cohort, _ = prepared(case, accept=[name for each in questions for name in each.columns])
    return "right" if cohort and case.is_right(cohort) else "missed"
