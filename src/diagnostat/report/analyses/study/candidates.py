"""The candidate models, side by side."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from diagnostat.fitted.composite import variables_used
from diagnostat.models.registry import title
from diagnostat.report.analyses.study.comparison import comparison_supplement
from diagnostat.report.analyses.study.reliance import rival_reliance
from diagnostat.report.figures import paths
from diagnostat.report.manuscript import refer
from diagnostat.study.performance import Performance
from diagnostat.study.result import StudyResult
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Figure, Heading, TableBlock
from diagnostat.text.language import Say
from diagnostat.validation.intervals import Estimate
from diagnostat.wording.phrases import LEVEL, model_words
from diagnostat.wording.study.model import challenger_sentence, comparator_words, own_figures

_TABLES = ("candidates", "challengers")


def comparison_sentences(result: StudyResult, say: Say) -> Iterator[str]:
    """For the Results."""
    key, plain = result.family.headline, result.recipe.plain
    if not result.predicts:
        return
    yield own_figures(result, say)
    tables = say.listing(map(refer, _TABLES[: len(result.by_folds)]))
    yield say("All the models that were fitted are compared in {tables}.", tables=tables)
    if result.recommended != plain and result.selected is None:
        yield say(
            "In {measure}, {model} differed from plain regression on every predictor by {gain}.",
            model=comparator_words(result, say),
            measure=say.title(key),
            gain=say.measure(key, result.procedure.versus_logistic[key], signed=True, level=LEVEL),
        )
    yield challenger_sentence(result, say)


def candidate_blocks(result: StudyResult, say: Say) -> Iterator[Block]:
    yield Heading(say("Every model that was fitted"))
    captions = (
        say("Comparison of the models"),
        say("Further models, which were validated in the first repeat of the folds only"),
    )
    for name, caption, (whole, models) in zip(_TABLES, captions, result.by_folds, strict=False):
        yield replace(_comparison(result, whole, models, say), caption=caption, name=name)
    yield from comparison_supplement(result, say)
    yield from _weights(result, say)
    yield from _tuning(result, say)
    yield from rival_reliance(result, say)


def _comparison(
    result: StudyResult, whole: dict[str, Estimate], models: dict[str, Performance], say: Say
) -> TableBlock:
    """All its figures are from the same folds, in which the procedure's are `whole`."""
    key, loss = result.family.headline, result.family.loss_name
    rows, chosen = [], result.recipe.chooses
    procedure = replace(result.procedure, held_out=whole)
    for name, each in [*[(None, procedure)] * chosen, *models.items()]:
        used = variables_used(result.final.rules[name or result.recommended].model)
        gain = each.versus_recommended[key]
        rows.append(
            [
                say.note(title(name)) + " *" * (name == result.recommended)
                if name
                else say("The whole procedure"),
                str(len(used)),
                numbers.fixed(each.apparent[key].estimate),
                say.measure(key, each.held_out[key]),
                say.measure(key, gain, signed=True) if gain.estimate or gain.variance else "",
                say.measure(loss, each.held_out[loss]),
            ]
        )
    note = [
        say("* The final model.") * (result.recommended in models),
        say(
            "The procedure chooses its model anew in each fold. Differences are from it, "
            "in the same folds."
        )
        if chosen
        else say("Differences are from it, in the same folds."),
        say("Apparent figures are of the patients that a model was fitted to, and are optimistic."),
        say("Values in brackets are 95% confidence intervals."),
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
    strong = [0 if chosen else list(models).index(result.recommended)]
    return TableBlock("", header, rows, say.sentences(note), strong=strong, over=over)


def _weights(result: StudyResult, say: Say) -> Iterator[TableBlock]:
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
        yield TableBlock(say("Weights of the averaged models"), header, rows)


def _tuning(result: StudyResult, say: Say) -> Iterator[Block]:
    """The final model's paths are drawn; in a default study the lasso's, which journals expect."""
    rows = []
    for name, each in result.final.fitted.items():
        tuned = {
            "λ": each.settings.get("lambda"),
            say("trees"): each.settings.get("trees"),
            say("depth"): each.settings.get("depth"),
            say("patients per leaf"): each.settings.get("leaf_size"),
            say("predictors per split"): each.settings.get("columns_per_split"),
            say("learning rate"): each.settings.get("learning_rate"),
            say("hidden units"): each.settings.get("units"),
            say("L2 penalty"): each.settings.get("weight_decay"),
            "C": each.settings.get("cost"),
            "γ": each.settings.get("gamma"),
            "k": each.settings.get("neighbours"),
        }
        settings = [
            f"{k} = {numbers.quantity(float(v), 3)}" for k, v in tuned.items() if v is not None
        ]
        settings += [say("the search ended early")] * bool(each.path and each.path.stopped)
        if settings:
            rows.append([say.note(title(name)), say("; ").join(settings)])
    if rows:
        yield TableBlock(
            say("Tuning of the final fits"), [say("Model"), say("Settings")], rows, text_columns=2
        )
    own = result.recommended.split("+") if result.recipe.choice != "default" else ["lasso"]
    drawn = [name for name in own if name in result.paths]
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
