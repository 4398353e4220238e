"""A resampled table in words."""

from diagnostat.imbalance.table import MARK, ResampledTable
from diagnostat.text.blocks import Bullets, Paragraph, TableBlock
from diagnostat.text.brief import Brief
from diagnostat.text.language import Say


def resampling_brief(result: ResampledTable, say: Say) -> Brief:
    header = [say("Rows"), *(f"{result.outcome} = {label}" for label in result.counts), say("All")]
    rows = [
        [say("Given") if step == "input" else say("After {step}", step=step)]
        + [f"{count:,}" for count in (*counts, sum(counts))]
        for step, *counts in result.counts.itertuples()
    ]
    advice = say(
        "{made:,} of the {n:,} rows are marked as synthetic. Use the table for training only: "
        "validating on resampled rows flatters a model. To compare models, run a study of the "
        "original table and choose a model with SMOTE-ENN.",
        made=int(result.table[MARK].sum()),
        n=len(result.table),
    )
    notes = Bullets([say.note(note) for note in result.notes])
    return Brief(
        say("The resampled table"), [TableBlock("", header, rows), notes, Paragraph(advice)]
    )
