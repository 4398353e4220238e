"""The named models in one table, and in one ROC, one calibration and one decision figure."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from matplotlib.axes import Axes

from diagnostat.judging.amounts import amount_calibration
from diagnostat.judging.judged import Judged
from diagnostat.report.figures.canvas import Draw, add_legend
from diagnostat.report.figures.performance import draw_calibration, draw_roc
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.performance import draw_calibrations, draw_decisions, paneled
from diagnostat.report.parts.roc import roc_key
from diagnostat.study.analyses.comparison import ComparedCohort
from diagnostat.study.result import StudyResult
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, TableBlock
from diagnostat.text.labels import shortened, wrapped
from diagnostat.text.language import Say
from diagnostat.text.log_measures import measure_title, on_model_scale
from diagnostat.text.numbers import fixed
from diagnostat.validation.curves import roc_curve
from diagnostat.validation.intervals import Estimate
from diagnostat.wording.outcomes import dichotomy_words, target_words
from diagnostat.wording.phrases import model_words
from diagnostat.wording.study.cohorts import judged_cohorts
from diagnostat.wording.study.unsaved import unsaved_sentence

_OF_RISKS = ("c_index", "auc", "sensitivity", "specificity", "accuracy", "f1", "brier")
_OF_NUMBERS = ("r2", "rmse", "mae", "calibration_slope")
_MOST_PANELS = 4  # in one figure, since each has a legend of every model
_MOST_FIGURES = 3  # of each kind
_LINE, _TALLEST = 0.16, 8.2  # inches: a row of a legend, and a page less a caption

Cohorts = Mapping[str, ComparedCohort]  # by title


def comparison_blocks(result: StudyResult, say: Say) -> Iterator[Block]:
    if not result.compared:
        return
    cohorts = _titled(result, say)
    figures = list(_figures(result, cohorts, say))
    places = say.listing(map(refer, ["named_models", *(each.name for each in figures)]), 12)
    sentences = [
        say("The models are compared, on the same patients, in {places}.", places=places),
        *(_range(result, title, each, say) for title, each in cohorts.items()),
        say("The validation data played no part in choosing the final model.")
        * bool(result.cohorts),
        unsaved_sentence(result, say),
    ]
    yield Heading(say("Comparison of the models"))
    yield Paragraph(say.sentences(sentences))
    table = _table(result, cohorts, say, is_brief=True)
    more = say("{table} gives the other intervals.", table=refer("named_intervals"))
    yield replace(table, note=say.sentences([table.note, more]))
    yield from figures


def comparison_supplement(result: StudyResult, say: Say) -> Iterator[TableBlock]:
    if result.compared:
        caption = say("Performance of each model, with every confidence interval")
        table = _table(result, _titled(result, say), say, is_brief=False)
        yield replace(table, caption=caption, name="named_intervals")


def _titled(result: StudyResult, say: Say) -> Cohorts:
    titles = (say.note(each.title) for each in judged_cohorts(result))
    return dict(zip(titles, result.compared.values(), strict=True))


def _range(result: StudyResult, title: str, cohort: ComparedCohort, say: Say) -> str:
    values = {name: each.headline.estimate for name, each in cohort.models.items()}
    low, high = (end(values, key=values.__getitem__) for end in (min, max))
    return say(
        "{cohort}: the {measure} ranged from {low}, for {worst}, to {high}, for {best}.",
        cohort=title,
        measure=say.title(result.family.headline),
        low=fixed(values[low]),
        worst=model_words(low, say),
        high=fixed(values[high]),
        best=model_words(high, say),
    ) * (low != high)


def _table(result: StudyResult, cohorts: Cohorts, say: Say, *, is_brief: bool) -> TableBlock:
    """If it `is_brief`, only the headline has its interval, so that every measure fits across."""
    facts, known = result.family.facts, next(iter(cohorts.values())).measures(result.recommended)
    wanted = on_model_scale(_OF_NUMBERS, known) if facts.is_amount else _OF_RISKS
    keys = [key for key in wanted if key in known]
    rows, headings = list[list[str]](), list[int]()
    for title, cohort in cohorts.items():
        headings.append(len(rows))
        rows.append([title, *[""] * len(keys)])
        for name, judged in cohort.models.items():
            found = cohort.measures(name)
            if is_brief:
                found = {k: _bare(e) for k, e in found.items()} | {keys[0]: found[keys[0]]}
            cells = [
                say.estimate(found[key]) if key == "f1" else say.measure(key, found.get(key))
                for key in keys
            ]
            rows.append([say.note(judged.title) + " *" * (name == result.recommended), *cells])
    return TableBlock(
        say("Performance of each model"),
        [
            say("Model"),
            *("F1" if key == "f1" else say.note(measure_title(key, known)) for key in keys),
        ],
        rows,
        say.sentences(_notes(result, cohorts, say)),
        strong=headings,
        indented=[k for k in range(len(rows)) if k not in headings],
        name="named_models",
    )


def _bare(found: Estimate) -> Estimate:
    return Estimate(found.estimate, math.nan, math.nan, math.nan)


def _notes(result: StudyResult, cohorts: Cohorts, say: Say) -> Iterator[str]:
    facts = result.family.facts
    yield say("* The final model.")
    yield say("Values in brackets are 95% confidence intervals.")
    yield say("In cross-validation, every model was tuned and judged in the same folds.")
    if result.recipe.chooses:
        yield say(
            "Each row is of that model alone, so it may differ from the figures of the whole "
            "procedure, which allow for choosing among the models."
        )
    if facts.has_time:
        yield say(
            "Measures other than the C-index are for {target}.",
            target=target_words(result.cohort.outcome, say),
        )
    if facts.has_event:
        yield say(
            "Sensitivity, specificity, accuracy and F1 are at each model's own threshold, which "
            "the validation data did not influence."
        )
    if facts.has_classes:
        yield say(
            "Each patient is assigned the likeliest category. Sensitivity, specificity and F1 are "
            "plain means over the categories."
        )
    for title, cohort in cohorts.items():
        yield from _lacking(title, cohort, say)
        if cohort.blanked:
            yield say(
                "{cohort}: {count} impossible value{count:plural}, in variables that the final "
                "model does not use, counted as missing.",
                cohort=title,
                count=cohort.blanked,
            )


def _lacking(title: str, cohort: ComparedCohort, say: Say) -> Iterator[str]:
    for name, absent in cohort.lacking.items():
        yield say(
            "{cohort}: {model} could not be judged without {names}.",
            cohort=title,
            model=model_words(name, say),
            names=say.listing(absent, 5),
        )


def _in_drawing_order(cohorts: Cohorts) -> dict[str, list[Judged]]:
    """Models that some cohort could not judge come last, so that the others keep their lines."""
    lacking = Counter(name for each in cohorts.values() for name in each.lacking)
    return {
        title: [each.models[name] for name in sorted(each.models, key=lacking.__getitem__)]
        for title, each in cohorts.items()
    }


def _figures(result: StudyResult, cohorts: Cohorts, say: Say) -> Iterator[Figure]:
    panels = _in_drawing_order(cohorts)
    absent = [text for title, each in cohorts.items() for text in _lacking(title, each, say)]
    outcome = result.cohort.outcome
    if outcome.facts.is_amount:
        caption = say(
            "Calibration of each model: the observed mean in equal groups of patients by "
            "prediction."
        )
        if outcome.log:
            caption = say.sentences([caption, say("Means are geometric, and axes logarithmic.")])
        draws = {title: partial(_draw_means, models, say) for title, models in panels.items()}
        yield from _paged(
            "models_calibration",
            say.sentences([caption, *absent]),
            draws,
            3.8 + _LINE * (len(result.recipe.named) // 2 + 1),
            say,
        )
        return
    first = next(iter(panels.values()))[0]
    labels = list(first.sides)[: 1 if outcome.facts.has_time else None]
    target = outcome.name if len(labels) > 1 else dichotomy_words(outcome, labels[0], say)
    groups = {
        title
        if len(labels) == 1
        else say("{cohort}: {text}", cohort=title, text=dichotomy_words(outcome, label, say)): (
            models,
            label,
        )
        for title, models in panels.items()
        for label in labels
        if label in models[0].dichotomies
    }
    if not groups:
        return
    own, label = next(iter(groups.values()))
    curves, aucs = [m.dichotomies[label] for m in own], [m.by_dichotomy[label]["auc"] for m in own]
    roc = [
        say(
            "ROC curves of each model for {target}, with each AUC and its 95% confidence interval.",
            target=target,
        ),
        next(roc_key(curves, aucs, say), ""),
        say(
            "The AUC compares only patients whom the same fit predicted, so it may differ a "
            "little from the area under such a curve."
        ),
    ]
    calibration = say(
        "Smoothed calibration curves of each model for {target}. Risks are accurate where a curve "
        "follows the diagonal.",
        target=target,
    )
    decision = say(
        "Decision curves of each model for {target}. A model is of use at the thresholds where it "
        "lies above both treating all and treating none.",
        target=target,
    )
    kinds = (
        ("models_roc", say.sentences(roc), _draw_rocs, 3.8 + _LINE * len(own)),
        ("models_calibration", calibration, _draw_calibrations, 3.8 + _LINE * (len(own) // 2 + 1)),
        ("models_decision_curve", decision, _draw_decisions, 3.3 + _LINE * (len(own) // 2 + 2)),
    )
    for name, caption, draw, height in kinds:
        draws = {title: partial(draw, *each, say) for title, each in groups.items()}
        yield from _paged(name, say.sentences([caption, *absent]), draws, height, say)


def _paged(
    name: str, caption: str, draws: Mapping[str, Draw], height: float, say: Say
) -> Iterator[Figure]:
    titles, size = list(draws), (4.0, height)
    shown = titles[: _MOST_PANELS * _MOST_FIGURES]
    cut = say("The first {shown} of {count} are shown.", shown=len(shown), count=len(titles))
    for page, start in enumerate(range(0, len(shown), _MOST_PANELS), 1):
        own = {title: draws[title] for title in shown[start : start + _MOST_PANELS]}
        text = say.sentences([caption, cut * (len(shown) < len(titles))])
        if page > 1:
            text = say("{figure}, continued.", figure=refer(name))
        if len(own) == 1:  # which has no title of its own
            text = say("{cohort}: {text}", cohort=next(iter(own)), text=text)
        figure = paneled(name if page == 1 else f"{name}_{page}", text, own, size)
        yield replace(figure, size=(figure.size[0], min(figure.size[1], _TALLEST)))


def _draw_rocs(models: list[Judged], label: str, say: Say, ax: Axes) -> None:
    draw_roc({say.note(m.title): roc_curve(m.dichotomies[label]) for m in models}, ax, say)
    _legend_below(
        ax, models, say, [say.measure("auc", m.by_dichotomy[label]["auc"]) for m in models]
    )


def _draw_calibrations(models: list[Judged], label: str, say: Say, ax: Axes) -> None:
    draw_calibrations({say.note(m.title): m.dichotomies[label] for m in models}, say, ax)
    _legend_below(ax, models, say)


def _draw_decisions(models: list[Judged], label: str, say: Say, ax: Axes) -> None:
    draw_decisions({say.note(m.title): m.dichotomies[label] for m in models}, say, ax)
    _legend_below(ax, models, say)


def _draw_means(models: list[Judged], say: Say, ax: Axes) -> None:
    means = {say.note(m.title): amount_calibration(m.family, m.predictions) for m in models}
    draw_calibration(means, None, ax, say, risks=False, log=models[0].family.outcome.log)
    _legend_below(ax, models, say)


def _legend_below(ax: Axes, models: list[Judged], say: Say, aucs: list[str] | None = None) -> None:
    """Within the axes, a legend of many models would hide their curves."""
    ax.set_aspect("auto")  # the layout cannot make room below axes that then shrink to a square
    old = ax.get_legend()
    assert old is not None
    names = [say.note(each.title) for each in models]
    if aucs:
        names = [f"{name}, {auc}" for name, auc in zip(shortened(names, 30), aucs, strict=True)]
    else:
        names = [*wrapped(names, 22), *(text.get_text() for text in old.get_texts()[len(names) :])]
    handles = [each for each in old.legend_handles if each is not None]
    place = {"loc": "upper center", "bbox_to_anchor": (0.45, 0), "borderaxespad": 5.0}
    gaps = {"columnspacing": 1.0, "handletextpad": 0.5, "labelspacing": 0.35}
    add_legend(ax, handles, names, ncols=1 if aucs else 2, fontsize=7, **place, **gaps)
