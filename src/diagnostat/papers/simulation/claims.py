"""The paper's claims about its simulation, judged as it judges them: by mean accuracies."""

from collections.abc import Iterator

import pandas as pd

from diagnostat.messages import Note
from diagnostat.papers.pairs import CLOSE, FAVOURITE, PAIRS, SINGLES
from diagnostat.papers.result import AFFIRMED, Claim, change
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
            Note("The other accuracies and p-values of tables 1 to 3"),
            Note("our copy of the text lacks its tables"),
            Note("accuracy.csv, tests.csv and tests_by_setting.csv"),
            None,
        ),
    )


def _pairs_against_singles(wide: pd.DataFrame, means: pd.DataFrame) -> Iterator[Claim]:
    gain, margin = mean_and_margin(wide[_PAIRS].mean(axis=1) - wide[_SINGLES].mean(axis=1))
    yield Claim(
        Note("On the whole, pairs are more accurate than single models"),
        AFFIRMED,
        Note(
            "the average pair less the average single model is {gain} points",
            gain=change(gain, margin),
        ),
        gain > 0,
    )
    best_single = means[_SINGLES].max(axis=1)
    lead = means[_PAIRS].min(axis=1) - best_single
    claimed = lead[[(design, n) for design, sizes in _WINS.items() for n in sizes]]
    yield Claim(
        Note("Every pair beats every single model"),
        Note("in {count} of the {total} settings", count=len(claimed), total=len(lead)),
        Note(
            "in {count} of those {claimed}; the best pair beats the best single model in "
            "{best} of all {total}",
            count=(claimed > 0).sum(),
            claimed=len(claimed),
            best=(means[_PAIRS].max(axis=1) > best_single).sum(),
            total=len(lead),
        ),
        bool((claimed > 0).all()),
    )
    truth = means.loc[4, TRUTH].mean()
    single, pair = best_single[4].max(), means.loc[4, _PAIRS].min(axis=None)
    yield Claim(
        Note("In design 4 the worst pair beats the best single model, whatever n is"),
        Note("93.2% against 93%"),
        Note(
            "{pair:.1f}% against {single:.1f}%; the true model scores {truth:.1f}%",
            pair=pair,
            single=single,
            truth=truth,
        ),
        pair > single and abs(pair - 93.2) <= CLOSE and abs(single - 93) <= CLOSE,
    )


def _favourite(wide: pd.DataFrame, means: pd.DataFrame) -> Iterator[Claim]:
    rival = means[_PAIRS].drop(columns=FAVOURITE).mean().idxmax()
    lead, margin = mean_and_margin(wide[FAVOURITE] - wide[rival])
    yield Claim(
        Note("On the whole, {pair} is the most accurate pair", pair=FAVOURITE),
        AFFIRMED,
        Note(
            "{lead} points against the best other, {rival}", lead=change(lead, margin), rival=rival
        ),
        lead > 0,
    )
    best = means[_PAIRS].idxmax(axis=1) == FAVOURITE
    yield Claim(
        Note("It is the most accurate pair in every setting"),
        Note("in all {count}", count=len(best)),
        Note("in {count} of them", count=best.sum()),
        bool(best.all()),
    )
    designs = means[_PAIRS].groupby("design")
    swings = designs.max() - designs.min()
    steadiest = swings.idxmin(axis=1) == FAVOURITE
    yield Claim(
        Note("Its accuracy varies least with n"),
        Note("in all {count} designs", count=len(steadiest)),
        Note("in {count} of them", count=steadiest.sum()),
        bool(steadiest.all()),
    )
    yield Claim(
        Note("Accuracy varies more with n in design 3 than in designs 1 and 2"),
        Note("for every pair"),
        Note(
            "by {swings} points in designs 1, 2 and 3",
            swings=_in_turn(swings.loc[1:3].mean(axis=1)),
        ),
        bool((swings.loc[3] > swings.loc[1:2].max()).all()),
    )


def _designs_and_sizes(means: pd.DataFrame) -> Iterator[Claim]:
    pairs = means[_PAIRS]
    average, steps = pairs.mean(axis=1), pairs.groupby("design").diff().dropna()
    sizes = ", ".join(map(str, SIZES))
    rising = steps.loc[[1, 2, 3, 6]] > 0
    yield Claim(
        Note("In designs 1, 2, 3 and 6 accuracy rises with n"),
        Note("for every pair"),
        Note("in {count} of {total} steps", count=rising.sum(axis=None), total=rising.size),
        bool(rising.all(axis=None)),
    )
    yield Claim(
        Note("In design 4 accuracy rises as n falls"),
        Note("for every pair"),
        Note("{accuracies}% at n = {sizes}", accuracies=_in_turn(average[4]), sizes=sizes),
        bool((steps.loc[4] < 0).all(axis=None)),
    )
    yield Claim(
        Note("In design 5 accuracy peaks at n = 500"),
        Note("for every pair"),
        Note("{accuracies}% at n = {sizes}", accuracies=_in_turn(average[5]), sizes=sizes),
        bool((pairs.loc[5].idxmax() == 500).all()),
    )
    yield Claim(
        Note("Design 4 is more accurate than designs 1 to 3"),
        Note("for every pair"),
        Note(
            "{fourth:.1f}% against {others}%",
            fourth=average[4].mean(),
            others=_in_turn(average.loc[1:3].groupby("design").mean()),
        ),
        bool((pairs.loc[4] > pairs.loc[1:3].groupby("n").max()).all(axis=None)),
    )


def _classes(rows: pd.DataFrame) -> Claim:
    gaps = (by_model(rows, "test_1") - by_model(rows, "test_0")).loc[1:3, _PAIRS]
    gap, margin = mean_and_margin(gaps.mean(axis=1))
    lower = setting_means(gaps) < 0
    return Claim(
        Note("In designs 1 to 3 class 1 is predicted less accurately than class 0"),
        Note("for every pair"),
        Note(
            "in {count} of {total} cases; class 1 less class 0 is {gap} points",
            count=lower.sum(axis=None),
            total=lower.size,
            gap=change(gap, margin),
        ),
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
        Note(
            "In training accuracy {pair} differs from each other pair, and those do not differ",
            pair=FAVOURITE,
        ),
        Note("all 6 comparisons, by t and Wilcoxon tests"),
        Note(
            "{means} agree on the 18 means, and {replicates} on the replicates",
            means=counts["means"],
            replicates=counts["replicates"],
        ),
        bool(agrees.all().any()),
    )


def _in_turn(values: pd.Series) -> str:
    return ", ".join(f"{value:.1f}" for value in values)
