"""The model that can be read: its equation, its effects, and how stable they are."""

from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.axes import Axes

from diagnostat.equation.equation import Equation
from diagnostat.report import plots
from diagnostat.report.content import Block, Figure, Formula, Heading, Paragraph, Section, Table
from diagnostat.report.figures.canvas import panels
from diagnostat.report.figures.effects import draw_curve
from diagnostat.report.figures.forest import forest_size
from diagnostat.report.figures.importance import shares_size
from diagnostat.report.figures.nomogram import draw_nomogram, nomogram_size
from diagnostat.report.language import Say, number, quantity
from diagnostat.report.sections.calculator import calculator
from diagnostat.study.result import StudyResult
from diagnostat.text.numbers import ratio

_CURVES_PER_FIGURE, _MOST_CURVES = 12, 24
_SCALES_PER_FIGURE, _MOST_SCALES = 14, 56
_MOST_SELECTED = 40


def readable(result: StudyResult, say: Say) -> Section:
    name = result.final.readable
    equation = result.model.equation(name)
    title = say("The readable model: {model}", model=name)
    blocks = [*_equation(equation, result, say)]
    if equation.n_terms:
        blocks += [
            *_odds_ratios(result, say),
            *_curves(result, say),
            *_nomogram(result, say),
            calculator(result.model, say),
        ]
    return Section(title, [*blocks, *_selection(result, say), *_importance(result, say)])


def _equation(equation: Equation, result: StudyResult, say: Say) -> Iterator[Block]:
    design, lines = equation.design, [f"{say('log odds')} = {equation.intercept:.7g}"]
    for term, coef in zip(design.terms, equation.coef, strict=True):
        variable, text = design.variables[term.variable], design.name(term)
        if term.level is not None:
            text = f"[{variable.name} = {variable.levels[term.level]}]"
        lines.append(f"{'-' if coef < 0 else '+'} {abs(coef):.7g} × {text}")
    key = [
        say(
            "The risk of {outcome} = {event} is 1 / (1 + exp(−log odds)), in the table's own "
            "units.",
            outcome=result.cohort.outcome.name,
            event=result.cohort.outcome.event,
        )
    ]
    if any(term.level is not None for term in design.terms):
        key.append(say("A bracket is 1 if it holds and 0 if not."))
    if any(term.is_curve for term in design.terms):
        key.append(say("clip(x, a, b) is x, but never below a or above b."))
    cut = result.model.thresholds[result.final.readable]
    key.append(say("This model calls a risk of {threshold:.4g} or more positive.", threshold=cut))
    yield Paragraph(say.sentences(key))
    yield Formula(lines)
    fills = [
        f"{variable.name} = {variable.levels[int(fill)] if variable.levels else quantity(fill, 10)}"
        for variable, fill in ((design.variables[j], design.fills[j]) for j in equation.used)
    ]
    if fills:
        yield Paragraph(
            say("In place of a blank, use: {fills}.", fills=say.listing(fills, len(fills)))
        )


def _odds_ratios(result: StudyResult, say: Say) -> Iterator[Block]:
    table = result.odds_ratios()
    rows = [
        [
            row.variable,
            plots.contrast(row.value, row.reference, say),
            ratio(row.odds_ratio),
            say("curve")
            if row.curved
            else ""
            if isinstance(row.value, str)
            else ratio(row.per_unit),
            number(row.selected, ".0%"),
        ]
        for row in table.itertuples()
    ]
    yield Heading(say("Odds ratios"))
    yield Table(
        say("Odds ratios, with the other variables held fixed"),
        [say("Variable"), say("Comparison"), say("Odds ratio"), say("Per unit"), say("Selected")],
        rows,
        say(
            "A straight line is compared at its quartiles, and a curve at its 5th and 95th "
            "centiles against its median. An odds ratio multiplies odds, not risk. The data chose "
            "this model and any penalty shrinks its ratios, so they have no p-values or "
            "intervals; Selected is the share of bootstrap refits that kept the variable."
        ),
        text_columns=2,
    )
    draw = partial(plots.plot_odds_ratios, result, lang=say.lang)
    yield Figure(
        "odds_ratios", say("Odds ratios, the strongest first."), draw, forest_size(len(table))
    )


def _curves(result: StudyResult, say: Say) -> Iterator[Block]:
    """The readable model's if it has curves; else the additive model's, for a look at shapes."""
    equations = result.final.equations
    curved = [
        n for n in (result.final.readable, "additive") if n in equations and equations[n].has_curves
    ]
    model = next(iter(curved), result.final.readable)
    numbers = {variable.name for variable in result.cohort.variables if not variable.levels}
    effects = [effect for name, effect in result.effects(model).items() if name in numbers]

    def draw(start: int, ax: Axes) -> None:
        shown = effects[start : start + _CURVES_PER_FIGURE]
        axes = panels(ax, len(shown), 3, sharey=True)
        for position, (effect, panel) in enumerate(zip(shown, axes, strict=True)):
            draw_curve(effect, panel, say)
            panel.yaxis.label.set_visible(position % 3 == 0)

    if effects:
        yield Heading(say("Effect curves"))
    if effects and model != result.final.readable:
        yield Paragraph(
            say(
                "The equation above has straight lines only. These curves are from {model}, and "
                "show where a straight line may mislead.",
                model=model,
            )
        )
    for page, start in enumerate(range(0, min(len(effects), _MOST_CURVES), _CURVES_PER_FIGURE), 1):
        last = min(start + _CURVES_PER_FIGURE, len(effects))
        caption = say(
            "Effects in {model}, against each variable's median: numbers {first} to {last} of "
            "{count}, the widest first.",
            model=model,
            first=start + 1,
            last=last,
            count=len(effects),
        )
        size = (8.0, 1.9 * -(-(last - start) // 3))
        yield Figure(f"effects_{page}", caption, partial(draw, start), size)


def _nomogram(result: StudyResult, say: Say) -> Iterator[Block]:
    scales = result.nomogram()
    names = list(scales.points)
    yield Heading(say("Nomogram"))
    if len(names) > _MOST_SCALES:
        yield Paragraph(say("With {count} variables, a nomogram is of no use.", count=len(names)))
        return
    caption = say(
        "Read each variable's points on the top ruler, add them all up, and read off the risk."
    )
    for page, start in enumerate(range(0, len(names), _SCALES_PER_FIGURE), 1):
        shown = names[start : start + _SCALES_PER_FIGURE]
        draw = partial(draw_nomogram, scales, shown, say=say)
        yield Figure(f"nomogram_{page}", caption, draw, nomogram_size(scales, shown))
    rows = [
        [name, "; ".join(f"{_label(value)} → {each:.2f}" for value, each in points.items())]
        for name, points in scales.points.items()
    ]
    note = say(
        "Points change in a straight line between the values given. Log odds = {intercept:.6g} + "
        "{slope:.6g} × total points.",
        intercept=scales.intercept,
        slope=scales.slope,
    )
    yield Table(
        say("The nomogram's points"), [say("Variable"), say("Value → points")], rows, note, 2
    )


def _label(value: object) -> str:
    return quantity(value, 10) if isinstance(value, float) else str(value)


def _selection(result: StudyResult, say: Say) -> Iterator[Block]:
    shares = result.selection.drop(columns=["intercept", "logistic"], errors="ignore")
    if shares.empty:
        return
    own = shares.get(result.final.readable, 0)  # the readable model's order comes first
    order: Sequence[str] = (
        (own + shares.mean(axis=1) / 1000).sort_values(ascending=False, kind="stable").index
    )
    shown = order[:_MOST_SELECTED]
    yield Heading(say("Selection stability"))
    yield Table(
        say(
            "The share of {count} bootstrap refits that kept each variable",
            count=result.stability.n_refits,
        ),
        [say("Variable"), *shares.columns],
        [[name, *(f"{share:.0%}" for share in shares.loc[name])] for name in shown],
        say(
            "The {shown} most often kept of {count}; results.json has them all.",
            shown=len(shown),
            count=len(order),
        )
        * (len(shown) < len(order)),
    )


def _importance(result: StudyResult, say: Say) -> Iterator[Block]:
    found = result.importance
    if found is None:
        return
    how = (
        say("The shares are exact.")
        if found.exact
        else say(
            "The shares are estimated from {orders:,} sampled orders. The error from that leaves "
            "out how much they would differ in other patients.",
            orders=found.orders,
        )
    )
    text = say(
        "Refitted on all rows without selection, and with any curves keeping their shapes, these "
        "variables have a McFadden R² of {total:.3f}. Each one's share is its gain averaged over "
        "every order of entry (LMG, which equals the Shapley value and general dominance). Shares "
        "and their intervals take the variables and shapes as given, so both are optimistic.",
        total=found.total,
    )
    ridge = say("Every sub-model has a ridge penalty.") if found.ridge else ""
    yield Heading(say("Relative importance"))
    yield Paragraph(say.sentences([text, how, ridge]))
    draw = partial(plots.plot_importance, result, lang=say.lang)
    yield Figure("importance", say("Relative importance."), draw, shares_size(found))
