"""The options of a paper on one risk factor."""

import re
from dataclasses import replace

from diagnostat.messages import Note
from diagnostat.options import kinds
from diagnostat.options.option import Option, Topic

COMMAS = re.compile(r"[,，、](?![^(（]*[)）])")  # but not that of spline(age, 4)


def _as_list(typed: str) -> str:
    """Each typed entry is a model, whereas a Python list of bare names is one. A comma says so."""
    return typed if COMMAS.search(typed) else f"{typed},"


# fmt: off
_ADJUSTMENTS = replace(
    kinds.entries(), type=str | list[str | list[str]], entry=_as_list, has_commas=False,
    words=Note("a list of columns, or such a list for each model"),
)

OPTIONS = (
    Option("exposure", "regress", Topic.COMPARISONS, kinds.COLUMN, Note("Exposure"),
           Note("The one risk factor that the paper is about."), is_role=True),
    Option("adjust", "regress", Topic.COMPARISONS, _ADJUSTMENTS, Note("Adjust the exposure for"),
           Note("Model 1 is unadjusted. Each list of columns makes one more model, which adds them "
                "to the one before."), is_repeatable=True),
    Option("quantiles", "regress", Topic.COMPARISONS, kinds.count(2, 10),
           Note("Groups of the exposure"),
           Note("By default a number is cut into four groups of equal size.")),
    Option("subgroup", "regress", Topic.COMPARISONS, kinds.entries(), Note("Subgroups to report"),
           Note("The exposure's effect is given in each. A number is cut at its median, or where "
                "you say."), examples=("sex", "age=65", "bmi=25/30"), is_repeatable=True),
)
