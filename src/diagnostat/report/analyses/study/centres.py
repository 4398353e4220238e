"""Performance pooled over centres or validation cohorts, and how much it varies between them."""

import math
from collections.abc import Iterator

from diagnostat.report.manuscript import refer
from diagnostat.study.result import StudyResult
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Paragraph, TableBlock
from diagnostat.text.language import Say
from diagnostat.text.log_measures import measure_title
from diagnostat.text.measures import MEASURES
from diagnostat.wording.phrases import LEVEL
from diagnostat.wording.study.cautions import pooled_centres


def pooled_blocks(result: StudyResult, say: Say) -> Iterator[Block]:
    key = result.family.headline
    if overlapping := [name for name, each in result.cohorts.items() if each.overlaps]:
        yield Paragraph(
            say(
                "The validation cohorts were not pooled, because {names} share patients, who "
                "would be counted more than once.",
                names=say.listing(overlapping),
            )
        )
    for number, (among, found) in enumerate(pooled_centres(result, say).items()):
        name = f"pooled_{number}"
        yield Paragraph(
            say(
                "Pooled over {among}, the {measure} was {value}, with I² = {i2} ({table}).",
                among=among,
                measure=say.title(key),
                value=say.measure(key, found[key].mean, level=LEVEL),
                i2=numbers.percent(round(found[key].i2, 2), 0),
                table=refer(name),
            )
        )
        rows = []
        for measure, each in found.items():
            lower, upper = numbers.matching(
                each.new_centre, 3 if MEASURES[measure].form == "decimal" else 2
            )
            expected = (
                say("{lower} to {upper}", lower=lower, upper=upper)
                if math.isfinite(each.new_centre[0])
                else numbers.UNDEFINED
            )
            rows.append(
                [
                    say.note(measure_title(measure, found)),
                    say.measure(measure, each.mean),
                    expected,
                    numbers.percent(round(each.i2, 2), 0),
                    numbers.p_value(each.p_value),
                ]
            )
        header = [say("Measure"), say("Pooled (95% CI)"), say("95% prediction interval"), "I²", "P"]
        note = say(
            "The prediction interval is for a new centre. P is from Cochran's Q, against no "
            "variation between centres."
        )
        cohorts = sum(not each.is_random for each in result.cohorts.values())
        centres = cohorts if among == say("the validation cohorts") else result.scheme.n_folds
        _, fewest = min((each.centres, measure) for measure, each in found.items())
        if found[fewest].centres < centres:
            fewer = say(
                "A centre is left out where its measure has no variance, so the {measure} is "
                "pooled over {used} of {centres}.",
                measure=say.title(fewest),
                used=found[fewest].centres,
                centres=centres,
            )
            note = say.sentences([note, fewer])
        yield TableBlock(
            say("Performance pooled over {among}", among=among), header, rows, note, name=name
        )
