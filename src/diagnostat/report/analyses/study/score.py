"""The bedside score: its card, the risk for each total, and its risk groups."""

from collections.abc import Iterator

from diagnostat.report.manuscript import refer
from diagnostat.report.parts.card import card_table, risks_table
from diagnostat.study.result import StudyResult
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Heading, Paragraph, TableBlock
from diagnostat.text.language import Say
from diagnostat.wording.outcomes import dichotomy_words
from diagnostat.wording.phrases import LEVEL
from diagnostat.wording.prognosis import risk_group_names
from diagnostat.wording.study.model import comparator_words


def score_blocks(result: StudyResult, say: Say) -> Iterator[Block]:
    if result.card is None or not result.predicts:
        return
    card, key, found = (
        result.card,
        result.family.headline,
        result.models["score"],
    )
    sentence = say(
        "A points score of {n} item{n:plural} ({table}) had a held-out {measure} of {value}.",
        n=len(card.items),
        table=refer("card"),
        measure=say.title(key),
        value=say.measure(key, found.held_out[key], level=LEVEL),
    )
    gap = say(
        "It differed from {model} by {gain}.",
        model=comparator_words(result, say),
        gain=say.measure(key, found.versus_recommended[key], signed=True, level=LEVEL),
    )
    totals = say(
        "{groups} gives its risk groups, and {totals} the risk for each total.",
        groups=refer("risk_groups"),
        totals=refer("totals"),
    )
    yield Heading(say("Points score"))
    yield Paragraph(
        say.sentences(
            [sentence, gap * (result.recommended != "score" or result.often_chose_another), totals]
        )
    )
    yield card_table(card, result.model, "score", result.final.rules["score"].cutoffs, say)
    yield _groups(result, say)


def totals_table(result: StudyResult, say: Say) -> Iterator[Block]:
    if result.card is None or not result.predicts:
        return
    yield Heading(say("Points score"))
    yield risks_table(result.card, result.family, say)


def _groups(result: StudyResult, say: Say) -> TableBlock:
    groups, outcome = result.card_groups, result.cohort.outcome
    cutoffs = result.final.rules["score"].cutoffs
    calls = [say("Negative"), say("Positive")] * ("threshold" in cutoffs)
    if "rule_in" in cutoffs:
        calls = [say("Ruled out"), say("Undecided"), say("Ruled in")]
    rows = [
        [
            name,
            str(each.least) if each.least == each.most else f"{each.least}–{each.most}",
            *calls[each.call : each.call + 1],
            numbers.percent(each.share),
            *(say.estimate(rate, "percent") for rate in each.observed.values()),
        ]
        for name, each in zip(risk_group_names(len(groups), say), groups, strict=True)
    ]
    labels = [dichotomy_words(outcome, label, say) for label in groups[0].observed]
    texts = [say("Risk group"), say("Total points"), *[say("Result")] * bool(calls)]
    header = [*texts, say("Share of patients"), *labels]
    note = say(
        "Each patient was placed by a score that was derived without them, whose items may differ "
        "from the final ones."
    )
    over = [""] * (len(texts) + 1) + [say("Observed risk (95% CI)")] * len(labels)
    return TableBlock(
        say("Risk groups of the points score, held out"),
        header,
        rows,
        note,
        over=over,
        name="risk_groups",
    )
