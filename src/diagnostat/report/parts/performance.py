"""How well predictions discriminate, calibrate and serve decisions: the tables and the curves."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import cycle
from string import ascii_uppercase

from matplotlib.axes import Axes

from diagnostat.messages import Note
from diagnostat.report.figures import performance as drawn
from diagnostat.report.figures.canvas import FULL_WIDTH, Draw, panels
from diagnostat.text import numbers
from diagnostat.text.blocks import Figure, TableBlock
from diagnostat.text.labels import wrapped
from diagnostat.text.language import Interval, Say
from diagnostat.text.log_measures import measure_title
from diagnostat.text.measures import MEASURES
from diagnostat.validation import curves
from diagnostat.validation.confusion import Confusion
from diagnostat.validation.predictions import Predictions

Named = Mapping[str, Predictions]  # yes/no predictions, by the name that a legend gives them
_MOST_IN_PAIRS = 4  # panels; more go three across
CALIBRATION_KEY = Note(
    "Curves are smoothed, and bands are 95% confidence intervals. Risks are accurate where a "
    "curve follows the diagonal."
)


def calibration_key(curves: int) -> str:
    """For a caption, by the number of curves in a panel."""
    if curves <= drawn.MOST_BANDS:
        return CALIBRATION_KEY
    return Note("Curves are smoothed. Risks are accurate where a curve follows the diagonal.")


def performance_table(
    columns: Mapping[str, Mapping[str, Interval]],
    caption: str,
    say: Say,
    *,
    keys: Iterable[str] = MEASURES,
    first_rows: Sequence[Sequence[str]] = (),
    note: str = "",
    name: str = "performance",
) -> TableBlock:
    """A column for each cohort, and a row for each of the measures `keys` that any of them has."""
    known = {key for column in columns.values() for key in column}
    rows = [
        [
            say.note(measure_title(key, known)),
            *(say.measure(key, column.get(key)) for column in columns.values()),
        ]
        for key in keys
        if key in known
    ]
    note = say.sentences([say("Values in brackets are 95% confidence intervals."), note])
    return TableBlock(caption, [say("Measure"), *columns], [*first_rows, *rows], note, name=name)


def two_by_two(
    cohorts: Mapping[str, Confusion],
    caption: str,
    say: Say,
    *,
    note: str = "",
    name: str = "two_by_two",
) -> TableBlock:
    """A row for each cohort or marker, in whole patients."""
    rows = []
    for title, each in cohorts.items():
        cases = numbers.whole_parts([each.true_positives, each.false_negatives])
        others = numbers.whole_parts([each.false_positives, each.true_negatives])
        rows.append([title, *map(numbers.count, cases + others)])
    header = [
        "",
        say("True positives"),
        say("False negatives"),
        say("False positives"),
        say("True negatives"),
    ]
    over = ["", *[say("With the outcome")] * 2, *[say("Without the outcome")] * 2]
    return TableBlock(caption, header, rows, note, over=over, name=name)


def decision_figure(groups: Mapping[str, Named], caption: str, say: Say) -> Figure:
    """A panel for each group of predictions of the same patients and outcome, as for a cohort."""
    key = say(
        "A model is of use at the thresholds where it lies above both treating all and "
        "treating none."
    )
    if not (roomy := len(groups) <= _MOST_IN_PAIRS):
        key = say.sentences(
            [key, say("The thin sloping line is treating all, and the level line treating none.")]
        )
    draws = {
        title: partial(draw_decisions, shown, say, legend=roomy and not k)
        for k, (title, shown) in enumerate(groups.items())
    }
    curves = max(map(len, groups.values())) if len(groups) == 1 else 1
    size = drawn.fitting_size(curves, (4.2, 3.3))
    return paneled("decision_curve", say.sentences([caption, key]), draws, size)


def paneled(
    name: str, caption: str, draws: Mapping[str, Draw], size: tuple[float, float]
) -> Figure:
    """A panel under each title. One alone has no title, and has this size."""
    if len(draws) == 1:
        return Figure(name, caption, next(iter(draws.values())), size)
    across = 2 if len(draws) <= _MOST_IN_PAIRS else 3

    titles = wrapped(draws, 72 // across, 3)

    def draw(ax: Axes) -> None:
        axes = panels(ax, len(draws), across)
        for letter, panel, title, each in zip(cycle(ascii_uppercase), axes, titles, draws.values()):
            each(panel)
            panel.set_title(f"{letter}  {title}", loc="left")

    heading = 0.1 + 0.15 * max(title.count("\n") + 1 for title in titles)
    height = (FULL_WIDTH / across * size[1] / size[0] + heading) * -(-len(draws) // across)
    return Figure(name, caption, draw, (FULL_WIDTH, height))


def draw_calibrations(shown: Named, say: Say, ax: Axes, legend: bool = True) -> None:
    smooth = {
        name: curve for name, each in shown.items() if (curve := curves.smoothed_calibration(each))
    }
    groups = curves.binned_calibration(*shown.values()) if len(shown) == 1 else None
    if groups is None:  # where the outcomes are separated, groups of patients stand in
        smooth = {
            name: smooth.get(name) or curves.binned_calibration(each)
            for name, each in shown.items()
        }
    drawn.draw_calibration(smooth, groups, ax, say)
    if not legend:
        ax.legend().remove()


def draw_decisions(shown: Named, say: Say, ax: Axes, legend: bool = True) -> None:
    benefits = {name: curves.net_benefit(each) for name, each in shown.items()}
    drawn.draw_decision_curve(
        benefits, curves.treat_all_benefit(next(iter(shown.values()))), ax, say, legend
    )
