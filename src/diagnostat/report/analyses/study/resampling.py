"""Whether resampling did more than moving the threshold would."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from matplotlib.axes import Axes

from diagnostat.messages import Note
from diagnostat.models.registry import title
from diagnostat.report.figures.canvas import FULL_WIDTH, panels
from diagnostat.report.figures.performance import draw_calibration, draw_precision_recall
from diagnostat.study.analyses.resampling import Arm
from diagnostat.study.result import StudyResult
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, TableBlock
from diagnostat.text.language import Say
from diagnostat.text.numbers import count, whole_parts
from diagnostat.validation.curves import precision_recall_curve, smoothed_calibration

_ARMS = {
    "plain": Note("Not resampled"),
    "resampled": Note("Resampled"),
    "moved": Note("Not resampled, threshold moved"),
}
_STEPS = {"input": Note("Before"), "SMOTE": Note("After SMOTE"), "ENN": Note("After ENN")}


def resampling_blocks(result: StudyResult, say: Say) -> Iterator[Block]:
    outcome = result.cohort.outcome
    for number, (name, arms) in enumerate(result.resampling.items(), 1):
        yield Heading(say("Resampling: {model}", model=title(name)))
        yield Paragraph(
            say(
                "The first two columns call a risk of 0.5 positive, before any recalibration. The "
                "third moves the threshold, within each training fold, to the resampled model's "
                "recall of the rarer class. If it does as well, resampling added nothing. "
                "Elsewhere in this report, the resampled model's risks are recalibrated."
            )
        )
        header = ["", *(say.note(_ARMS[arm]) for arm in arms)]
        columns = [
            _cells(arm, str(outcome.event), str(outcome.non_event), say) for arm in arms.values()
        ]
        rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
        note = say(
            "Counts are averaged over repeats, and rounded. Figures are at the sample's own "
            "prevalence."
        )
        yield TableBlock(say("Held-out results with and without SMOTE-ENN"), header, rows, note)
        steps = result.final.fitted[name].class_counts
        yield TableBlock(
            say("Patients of each outcome when the whole cohort is resampled"),
            ["", str(outcome.non_event), str(outcome.event)],
            [
                [say.note(_STEPS[step]), *(f"{n:,}" for n in counts)]
                for step, counts in steps.items()
            ],
        )
        caption = say(
            "Precision, recall and calibration. Moving a threshold changes neither curve."
        )
        yield Figure(
            f"resampling_{number}", caption, partial(_draw, result, name, say), (FULL_WIDTH, 3.5)
        )


def _cells(arm: Arm, event: str, non_event: str, say: Say) -> dict[str, str]:
    table = arm.confusion
    names = (
        say("True positives"),
        say("False negatives"),
        say("False positives"),
        say("True negatives"),
    )
    counts = whole_parts([table.true_positives, table.false_negatives])
    counts += whole_parts([table.false_positives, table.true_negatives])
    cells = dict(zip(names, map(count, counts), strict=True))
    for label, keys in (
        (event, ("ppv", "sensitivity", "f1")),
        (non_event, ("npv", "specificity", "f1_non_event")),
    ):
        for name, key in zip((say("Precision"), say("Recall"), "F1"), keys, strict=True):
            cells[say("{name}: {level}", name=name, level=label)] = say.estimate(
                table.measures[key], "percent"
            )
    for key in ("accuracy", "auc", "calibration_intercept", "calibration_slope"):
        cells[say.title(key)] = say.measure(key, arm.performance[key])
    return cells


def _draw(result: StudyResult, name: str, say: Say, ax: Axes) -> None:
    left, right = panels(ax, 2, 2)
    arms = result.resampling[name]
    shown = {say.note(_ARMS[arm]): arms[arm].predictions for arm in ("plain", "resampled")}
    draw_precision_recall({n: precision_recall_curve(p) for n, p in shown.items()}, left, say)
    recalibrated = result.validation.predictions[name]
    shown[say("Resampled and recalibrated")] = replace(
        recalibrated, scores=recalibrated.sample_log_odds(), prevalence=None
    )
    smooth = {n: curve for n, p in shown.items() if (curve := smoothed_calibration(p))}
    draw_calibration(smooth, None, right, say)
