"""The candidate models, side by side."""

from collections.abc import Iterator
from functools import partial

from diagnostat.models.registry import title
from diagnostat.report.figures import paths
from diagnostat.report.manuscript import refer
from diagnostat.study.result import StudyResult
from diagnostat.study.verdict.study import challenger_sentence
from diagnostat.study.verdict.wording import LEVEL, model_words
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Figure, Heading, Table
from diagnostat.text.language import Say

_MOST_PERMUTED = 15


def comparison_sentences(result: StudyResult, say: Say) -> Iterator[str]:
    """For the Results."""
    key, plain = result.family.headline, result.recipe.plain
    if not result.predicts or result.recipe.choice == "specified":
        return
    folds, same = result.validation.chosen.total(), result.validation.chosen[result.recommended]
    if same < folds:
        yield say(
            "These figures are of the whole procedure, which chose its model anew in each "
            "training set, and chose the final one in {same} of {folds}.",
            same=same,
            folds=folds,
        )
    yield say("{table} compares all the models that were fitted.", table=refer("candidates"))
    if result.recommended != plain:
        yield say(
            "The difference in {measure} from plain regression on every predictor was {gain}.",
            measure=say.title(key),
            gain=say.measure(key, result.procedure.versus_logistic[key], signed=True, level=LEVEL),
        )
    yield challenger_sentence(result, say)


def candidate_blocks(result: StudyResult, say: Say) -> Iterator[Block]:
    yield Heading(say("Every model that was fitted"))
    yield _comparison(result, say)
    yield from _weights(result, say)
    yield from _tuning(result, say)
    yield from _permutation(result, say)


def _comparison(result: StudyResult, say: Say) -> Table:
    key, loss = result.family.headline, result.family.loss_name
    rows, chosen = [], result.recipe.choice != "specified"
    for name, each in [*[(None, result.procedure)] * chosen, *result.models.items()]:
        equation = result.final.equations.get(name or result.recommended)
        gain = each.versus_recommended[key]
        rows.append(
            [
                say.note(title(name)) + " *" * (name == result.recommended)
                if name
                else say("The procedure, as reported"),
                str(len(equation.used) if equation else len(result.cohort.variables)),
                numbers.fixed(each.apparent[key].estimate),
                say.measure(key, each.held_out[key]),
                say.measure(key, gain, signed=True) if gain.estimate or gain.variance else "",
                say.measure(loss, each.held_out[loss]),
            ]
        )
    note = [
        say("* The final model."),
        say(
            "The procedure chooses its model anew in each training set, so its row is the one to "
            "quote; differences are from it."
        )
        * chosen,
        say("Apparent figures are of the patients that a model was fitted to, and are optimistic."),
        say("Values in brackets are 95% confidence intervals."),
        say("The models fitted for comparison were validated in one repeat of the folds.")
        * bool(
            any(
                len(result.validation.predictions[name].scores) < result.scheme.repeats
                for name in result.models
            )
        ),
    ]
    header = [
        say("Model"),
        say("Variables"),
        say.title(key),
        say.title(key),
        say("Difference"),
        say.title(loss),
    ]
    over = ["", "", say("Apparent"), *[say("Held out")] * 3]
    return Table(
        say("Comparison of the models"),
        header,
        rows,
        say.sentences(note),
        strong=[0] * chosen,
        over=over,
        name="candidates",
    )


def _weights(result: StudyResult, say: Say) -> Iterator[Table]:
    blends = {name: each.weights for name, each in result.final.fitted.items() if each.weights}
    rows = [
        [
            say.note(title(member)),
            *(numbers.fixed(w[member]) if member in w else "" for w in blends.values()),
        ]
        for member in dict.fromkeys(member for weights in blends.values() for member in weights)
    ]
    if rows:
        header = [say("Member"), *(say.note(title(name)) for name in blends)]
        yield Table(say("Weights of the averaged models"), header, rows)


def _tuning(result: StudyResult, say: Say) -> Iterator[Block]:
    """The readable model's path is drawn, and the lasso's, which journals expect."""
    labels = {
        "lambda": "λ",
        "trees": say("trees"),
        "depth": say("depth"),
        "leaf_size": say("patients per leaf"),
        "columns_per_split": say("predictors per split"),
    }
    rows = []
    for name, each in result.final.fitted.items():
        settings = [
            f"{label} = {numbers.quantity(float(each.settings[k]), 3)}"
            for k, label in labels.items()
            if k in each.settings
        ]
        settings += [say("the search ended early")] * bool(each.path and each.path.stopped)
        if settings:
            rows.append([say.note(title(name)), say("; ").join(settings)])
    if rows:
        yield Table(
            say("Tuning of the final fits"), [say("Model"), say("Settings")], rows, text_columns=2
        )
    drawn = [
        name for name in dict.fromkeys([result.final.readable, "lasso"]) if name in result.paths
    ]
    for number, name in enumerate(drawn, 1):
        caption = say(
            "Tuning of {model}: the loss in inner cross-validation (± 1 SE) and the coefficients, "
            "by "
            "the penalty λ. The dashed line marks the least loss, and the dotted line the largest "
            "penalty within one standard error of it.",
            model=model_words(name, say),
        )
        yield Figure(
            f"paths_{number}",
            caption,
            partial(paths.draw_both, result.paths[name], say=say),
            paths.SIZE,
        )


def _permutation(result: StudyResult, say: Say) -> Iterator[Table]:
    if not (tables := result.permutation_importance):
        return
    names = sum(table["estimate"] for table in tables.values()).nlargest(_MOST_PERMUTED).index  # type: ignore[union-attr]
    rows = [[name, *(say.estimate(table.loc[name]) for table in tables.values())] for name in names]
    note = say(
        "The rise in held-out loss when a variable is shuffled, with its 95% confidence interval, "
        "for up to {most} variables. Correlated variables hide each other.",
        most=_MOST_PERMUTED,
    )
    yield Table(
        say("What the tree models rely on"),
        [say("Variable"), *(say.note(title(name)) for name in tables)],
        rows,
        note,
    )
