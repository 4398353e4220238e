"""The candidate models, side by side."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from matplotlib.axes import Axes

from diagnostat.report.content import Block, Figure, Heading, Paragraph, Section, Table
from diagnostat.report.figures.bars import MOST_BARS, draw_bars
from diagnostat.report.figures.canvas import panels
from diagnostat.report.figures.paths import draw_path, draw_tuning
from diagnostat.report.language import MEASURES, UNDEFINED, Say, number, quantity
from diagnostat.report.sections.resampling import resampling
from diagnostat.study.nested import RECOMMENDED
from diagnostat.study.result import Performance, StudyResult

_PATHS_PER_FIGURE = 4


def models(result: StudyResult, say: Say) -> Section:
    blocks = [
        Paragraph(
            say(
                "Held-out figures come from patients that the model did not see. The whole "
                "procedure is the one to quote: the recommended model's own row is flattered by "
                "its having won."
            )
        ),
        *_tables(result, say),
        *_weights(result, say),
        *_against_score(result, say),
        *_paths(result, say),
        *_permutation(result, say),
        *resampling(result, say),
    ]
    return Section(say("Model comparison"), blocks)


def _by_model(
    result: StudyResult,
    say: Say,
    caption: str,
    header: Sequence[str],
    cells: Callable[[str, Performance], Sequence[str]],
    note: str = "",
) -> Table:
    rows = [[say("Whole procedure"), *cells(RECOMMENDED, result.procedure)]]
    for name, each in result.models.items():
        rows.append([name + " *" * (name == result.recommended), *cells(name, each)])
    note = say.sentences([say("* Recommended."), note])
    return Table(caption, [say("Model"), *map(say.note, header)], rows, note, strong=[0])


def _tables(result: StudyResult, say: Say) -> Iterator[Table]:
    table, main = partial(_by_model, result, say), ("auc", "log_loss")
    gaps = [say("{measure} less logistic's", measure=MEASURES[key]) for key in main]
    yield table(
        say("Held-out performance and paired differences from plain logistic regression"),
        [*(MEASURES[key] for key in main), *gaps],
        lambda name, each: [
            *(say.estimate(each.held_out[key]) for key in main),
            *(
                "" if name == "logistic" else say.estimate(each.versus_logistic[key], "+z.3f")
                for key in main
            ),
        ],
        say("Estimate (95% interval). A higher AUC and a lower log loss are better."),
    )
    at_threshold = ("brier", "accuracy", "sensitivity", "specificity")
    yield table(
        say("Held-out Brier score, and classification at each model's own threshold"),
        [MEASURES[key] for key in at_threshold],
        lambda _, each: [say.estimate(each.held_out[key]) for key in at_threshold],
    )
    paired = (*main, "calibration_slope")

    def optimism(name: str, each: Performance) -> list[str]:
        equation = result.final.equations.get(name)
        return [
            UNDEFINED if equation is None else str(equation.n_terms),
            "" if name == RECOMMENDED else str(result.validation.chosen[name]),
            *(
                f"{number(each.apparent[k].estimate)} / {number(each.held_out[k].estimate)}"
                for k in paired
            ),
        ]

    yield table(
        say("Apparent / held-out performance"),
        [say("Terms"), say("Folds chosen in"), *(MEASURES[key] for key in paired)],
        optimism,
        say(
            "Apparent figures are of the final fit on the rows that trained it. The choice of "
            "model was made anew in {folds} validation fold{folds:plural}.",
            folds=len(result.scheme.places),
        ),
    )


def _weights(result: StudyResult, say: Say) -> Iterator[Table]:
    blends = {name: each.weights for name, each in result.final.fitted.items() if each.weights}
    members = dict.fromkeys(member for weights in blends.values() for member in weights)
    if blends:
        rows = [
            [member, *(number(w[member]) if member in w else "" for w in blends.values())]
            for member in members
        ]
        yield Table(say("Weights of the combined models"), [say("Member"), *blends], rows)


def _against_score(result: StudyResult, say: Say) -> Iterator[Table]:
    if score := next(iter(result.comparisons), None):
        own = say(
            "The score itself: {figures}.",
            figures=say("; ").join(
                f"{say.note(MEASURES[key])} {say.estimate(value)}"
                for key, value in score.performance.items()
            ),
        )
        rows = say(
            "On the {rows:,} held-out rows that have a score. For the log loss and the Brier "
            "score, it was turned into a risk within each training fold.",
            rows=len(score.risks.y),
        )
        yield _by_model(
            result,
            say,
            say("Each model less the existing score {column}", column=score.column),
            [MEASURES[key] for key in score.performance],
            lambda name, _: [
                say.estimate(score.gains[name][key], "+z.3f") for key in score.performance
            ],
            say.sentences([own, rows]),
        )


def _paths(result: StudyResult, say: Say) -> Iterator[Block]:
    def draw(names: Sequence[str], ax: Axes) -> None:
        axes = panels(ax, 2 * len(names), 2)
        for name, left, right in zip(names, axes[::2], axes[1::2], strict=True):
            draw_tuning(result.paths[name], left, say)
            draw_path(result.paths[name], right, say)
            left.set_title(name, loc="left", size=9, weight="bold")

    names = list(result.paths)
    if not names:
        return
    yield Heading(say("Tuning"))
    yield Table(
        say("The penalties, as tuned on all rows"),
        [say("Model"), "λ", say("Lambdas searched"), say("Search ended")],
        [
            [
                name,
                quantity(path.lambdas[path.chosen]),
                str(len(path.lambdas)),
                say("at saturation or a limit") if path.stopped else say("normally"),
            ]
            for name, path in result.paths.items()
        ],
    )
    pages = -(-len(names) // _PATHS_PER_FIGURE)
    for page in range(pages):
        shown = names[page * len(names) // pages : (page + 1) * len(names) // pages]
        caption = say(
            "Inner log loss (± 1 SE) and coefficients by λ. The dashed line is the choice."
        )
        yield Figure(f"paths_{page + 1}", caption, partial(draw, shown), (8.0, 1.9 * len(shown)))


def _permutation(result: StudyResult, say: Say) -> Iterator[Block]:
    tables = result.permutation_importance

    def draw(ax: Axes) -> None:
        for (name, table), panel in zip(tables.items(), panels(ax, len(tables), 2), strict=True):
            draw_bars(table, panel, say("Rise in log loss"))
            panel.set_title(name, loc="left", size=9, weight="bold")

    if tables:
        height = (0.9 + 0.2 * min(len(result.cohort.variables), MOST_BARS)) * -(-len(tables) // 2)
        yield Heading(say("What the tree models use"))
        caption = say(
            "The rise in held-out log loss when a variable is shuffled, with its 95% interval, for "
            "up to {most} variables. Correlated variables hide each other.",
            most=MOST_BARS,
        )
        yield Figure("permutation_importance", caption, draw, (8.0, height))
