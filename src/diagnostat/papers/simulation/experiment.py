"""`reproduce simulation`."""

from diagnostat.messages import Note
from diagnostat.papers.pairs import FAVOURITE, MAIN, TITLES
from diagnostat.papers.result import Reproduction
from diagnostat.papers.settings import PaperSettings
from diagnostat.papers.simulation import tables
from diagnostat.papers.simulation.claims import judge
from diagnostat.papers.simulation.replicates import TEST_ROWS, run_replicates

_FULL, _QUICK = 100, 3
_TITLES = TITLES | {
    "design": Note("Design"),
    "true_model": Note("True model"),
    "train_0": Note("Training, class 0"),
    "train_1": Note("Training, class 1"),
    "test_0": Note("Test, class 0"),
    "test_1": Note("Test, class 1"),
    "true_selected": Note("True columns"),
    "false_selected": Note("Noise columns"),
    "selection_accuracy": Note("Rightly chosen, %"),
    "gain": Note("Gain"),
    "margin": Note("Half its interval"),
    "percent_mixed": Note("Both weighted, %"),
    "all_pairs_win": Note("All pairs win"),
    "favourite_best": Note("Best pair"),
    "accuracy": Note("Accuracy"),
    "unit": Note("Tested on"),
    "means": Note("Means"),
    "replicates": Note("Replicates"),
    "first": Note("First pair"),
    "second": Note("Second pair"),
    "difference": Note("Difference"),
    "p_t": Note("P, t test"),
    "p_wilcoxon": Note("P, Wilcoxon"),
    "p_paired_t": Note("P, paired t"),
}


def run(settings: PaperSettings) -> Reproduction:
    count = settings.replicates or (_QUICK if settings.quick else _FULL)
    rows = run_replicates(count, settings)
    tests = tables.pooled_tests(rows)
    few = Note("With {n} replicates, not the paper's 100, close verdicts may change.", n=count)
    return Reproduction(
        title=Note("Combinations of penalised logistic models: the simulation"),
        protocol=Note(
            "Six designs, three sample sizes, {count} replicates of each. A replicate trains "
            "on nine tenths of n rows and tests on {rows:,} new ones. Pairs are weighted by "
            "out-of-fold {weighting}. Accuracies are percentages at a risk of 0.5, and "
            "brackets hold 95% intervals. Claims are about test accuracy unless they say "
            "otherwise.",
            count=count,
            rows=TEST_ROWS,
            weighting=str(MAIN),
        ),
        claims=judge(rows, tests),
        titles=_TITLES,
        tables={
            "test_accuracy": tables.setting_means(tables.by_model(rows, "test")).reset_index(),
            "models": tables.models(rows),
            "weightings": tables.weightings(rows),
            "tests": tests,
            "accuracy": tables.accuracy(rows),
            "tests_by_setting": tables.tests_by_setting(rows),
            "replicates": rows,
        },
        captions={
            "test_accuracy": Note("Test accuracy"),
            "models": Note(
                "Over all settings: accuracy in class 0, class 1 and both; columns selected"
            ),
            "weightings": Note(
                "Weightings, over the four pairs: the gain on the first row; how often both "
                "members have weight; in how many settings every pair beats every single model, "
                "and {pair} is the best pair",
                pair=FAVOURITE,
            ),
            "tests": Note("Tests between pairs, on the 18 settings' means and on all replicates"),
        },
        notes=(few,) if count < _FULL else (),
    )
