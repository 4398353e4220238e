"""The paper's claims about its simulation, judged as it judges them: by mean accuracies."""

from collections.abc import Iterator

import pandas as pd

from diagnostat.papers.pairs import CLOSE, FAVOURITE, PAIRS, SINGLES
from diagnostat.papers.result import Claim, change
from diagnostat.papers.simulation.designs import SIZES
from diagnostat.papers.simulation.replicates import TRUTH
from diagnostat.papers.simulation.tables import by_model, mean_and_margin, setting_means

_PAIRS, _SINGLES = list(PAIRS), list(SINGLES)
# Where the paper finds every pair above every single model.
_WINS = {1: SIZES, 2: (500, 1000), 3: (1000,), 4: SIZES, 5: (500,), 6: SIZES}


def judge(rows: pd.DataFrame, tests: pd.DataFrame) -> tuple[Claim, ...]:
    wide = by_model(rows, "test")
    means = setting_means(wide)
    return (
        *_pairs_against_singles(wide, means),
        *_favourite(wide, means),
        *_designs_and_sizes(means),
        _classes(rows),
        _significance(tests),
        Claim(
            "The other accuracies and p-values of tables 1 to 3",
            "our copy of the text lacks its tables",
            "accuracy.csv, tests.csv and tests_by_setting.csv",
            None,
        ),
    )


def _pairs_against_singles(wide: pd.DataFrame, means: pd.DataFrame) -> Iterator[Claim]:
    gain, margin = mean_and_margin(wide[_PAIRS].mean(axis=1) - wide[_SINGLES].mean(axis=1))
    yield Claim(
        "On the whole, pairs are more accurate than single models",
        "yes",
        f"the average pair less the average single model is {change(gain, margin)} points",
        gain > 0,
    )
    best_single = means[_SINGLES].max(axis=1)
    lead = means[_PAIRS].min(axis=1) - best_single
    claimed = lead[[(design, n) for design, sizes in _WINS.items() for n in sizes]]
    yield Claim(
        "Every pair beats every single model",
        f"in {len(claimed)} of the {len(lead)} settings",
        f"in {(claimed > 0).sum()} of those {len(claimed)}; the best pair beats the best single "
        f"model in {(means[_PAIRS].max(axis=1) > best_single).sum()} of all {len(lead)}",
        bool((claimed > 0).all()),
    )
    truth = means.loc[4, TRUTH].mean()
    single, pair = best_single[4].max(), means.loc[4, _PAIRS].min(axis=None)
    yield Claim(
        "In design 4 the worst pair beats the best single model, whatever n is",
        "93.2% against 93%",
        f"{pair:.1f}% against {single:.1f}%; the true model scores {truth:.1f}%",
        pair > single and abs(pair - 93.2) <= CLOSE and abs(single - 93) <= CLOSE,
    )


def _favourite(wide: pd.DataFrame, means: pd.DataFrame) -> Iterator[Claim]:
    rival = means[_PAIRS].drop(columns=FAVOURITE).mean().idxmax()
    lead, margin = mean_and_margin(wide[FAVOURITE] - wide[rival])
    yield Claim(
        f"On the whole, {FAVOURITE} is the most accurate pair",
        "yes",
        f"{change(lead, margin)} points against the best other, {rival}",
        lead > 0,
    )
    best = means[_PAIRS].idxmax(axis=1) == FAVOURITE
    yield Claim(
        "It is the most accurate pair in every setting",
        f"in all {len(best)}",
        f"in {best.sum()}",
        bool(best.all()),
    )
    designs = means[_PAIRS].groupby("design")
    swings = designs.max() - designs.min()
    steadiest = swings.idxmin(axis=1) == FAVOURITE
    yield Claim(
        "Its accuracy varies least with n",
        f"in all {len(steadiest)} designs",
        f"in {steadiest.sum()}",
        bool(steadiest.all()),
    )
    yield Claim(
        "Accuracy varies more with n in design 3 than in designs 1 and 2",
        "for every pair",
        f"by {_in_turn(swings.loc[1:3].mean(axis=1))} points in designs 1, 2 and 3",
        bool((swings.loc[3] > swings.loc[1:2].max()).all()),
    )


def _designs_and_sizes(means: pd.DataFrame) -> Iterator[Claim]:
    pairs = means[_PAIRS]
    average, steps = pairs.mean(axis=1), pairs.groupby("design").diff().dropna()
    at = f"at n = {', '.join(map(str, SIZES))}"
    rising = steps.loc[[1, 2, 3, 6]] > 0
    yield Claim(
        "In designs 1, 2, 3 and 6 accuracy rises with n",
        "for every pair",
        f"in {rising.sum(axis=None)} of {rising.size} steps",
        bool(rising.all(axis=None)),
    )
    yield Claim(
        "In design 4 accuracy rises as n falls",
        "for every pair",
        f"{_in_turn(average[4])}% {at}",
        bool((steps.loc[4] < 0).all(axis=None)),
    )
    yield Claim(
        "In design 5 accuracy peaks at n = 500",
        "for every pair",
        f"{_in_turn(average[5])}% {at}",
        bool((pairs.loc[5].idxmax() == 500).all()),
    )
    yield Claim(
        "Design 4 is more accurate than designs 1 to 3",
        "for every pair",
        f"{average[4].mean():.1f}% against {_in_turn(average.loc[1:3].groupby('design').mean())}%",
        bool((pairs.loc[4] > pairs.loc[1:3].groupby("n").max()).all(axis=None)),
    )


def _classes(rows: pd.DataFrame) -> Claim:
    gaps = (by_model(rows, "test_1") - by_model(rows, "test_0")).loc[1:3, _PAIRS]
    gap, margin = mean_and_margin(gaps.mean(axis=1))
    lower = setting_means(gaps) < 0
    return Claim(
        "In designs 1 to 3 class 1 is predicted less accurately than class 0",
        "for every pair",
        f"in {lower.sum(axis=None)} of {lower.size} cases; class 1 less class 0 is "
        f"{change(gap, margin)} points",
        bool(lower.all(axis=None)),
    )


def _significance(tests: pd.DataFrame) -> Claim:
    """The paper's whole pattern has to appear in both of its tests, with one unit or the other."""
    train = tests[tests["accuracy"] == "train"]
    expected = (train[["first", "second"]] == FAVOURITE).any(axis=1)
    significant = train[["p_t", "p_wilcoxon"]] < 0.05
    agrees = significant.eq(expected, axis=0).all(axis=1).groupby(train["unit"])
    counts = agrees.sum()
    return Claim(
        f"In training accuracy {FAVOURITE} differs from each other pair, and those do not differ",
        "all 6 comparisons, by t and Wilcoxon tests",
        f"{counts['means']} agree on the 18 means, and {counts['replicates']} on the replicates",
        bool(agrees.all().any()),
    )


def _in_turn(values: pd.Series) -> str:
    return ", ".join(f"{value:.1f}" for value in values)
