"""`reproduce simulation`."""

from diagnostat.messages import Note
from diagnostat.papers.pairs import FAVOURITE, MAIN
from diagnostat.papers.result import Reproduction
from diagnostat.papers.settings import PaperSettings
from diagnostat.papers.simulation import tables
from diagnostat.papers.simulation.claims import judge
from diagnostat.papers.simulation.replicates import TEST_ROWS, run_replicates

_FULL, _QUICK = 100, 3


def run(settings: PaperSettings) -> Reproduction:
    count = settings.replicates or (_QUICK if settings.quick else _FULL)
    rows = run_replicates(count, settings)
    tests = tables.pooled_tests(rows)
    few = Note("With {n} replicates, not the paper's 100, close verdicts may change.", n=count)
    return Reproduction(
        title="Combinations of penalised logistic models: the simulation",
        protocol=(
            f"Six designs, three sample sizes, {count} replicates of each. A replicate trains on "
            f"nine tenths of n rows and tests on {TEST_ROWS:,} new ones. Pairs are weighted by "
            f"out-of-fold {MAIN}. Accuracies are percentages at a risk of 0.5, and brackets hold "
            "95% intervals. Claims are about test accuracy unless they say otherwise."
        ),
        claims=judge(rows, tests),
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
            "test_accuracy": "Test accuracy",
            "models": "Over all settings: accuracy in class 0, class 1 and both; columns selected",
            "weightings": (
                "Weightings, over the four pairs: the gain on the first row; how often both "
                "members have weight; in how many settings every pair beats every single model, "
                f"and {FAVOURITE} is the best pair"
            ),
            "tests": "Tests between pairs, on the 18 settings' means and on all replicates",
        },
        notes=(few,) if count < _FULL else (),
    )
