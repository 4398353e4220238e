"""Stages and grades that are written as labels, as numbers in the same order."""

import re
from collections.abc import Iterable

from diagnostat.tables.typing.cells import label_key

# From the lowest.
GRADES = (
    *("none", "no", "absent", "normal", "无", "正常", "阴性", "-", "minimal", "low", "mild", "轻"),
    *("轻度", "低", "低危", "early", "早期", "+", "mid", "medium", "middle", "intermediate"),
    *("moderate", "中", "中度", "中危", "中期", "++", "high", "severe", "重", "重度", "高", "高危"),
    *("late", "晚期", "+++", "critical", "危重", "i", "ii", "iii", "iv", "v"),
)
_NUMERALS = {
    **{each: n for n, each in enumerate(("i", "ii", "iii", "iv", "v", "vi"), 1)},
    **{each: n for n, each in enumerate("一二三四五六", 1)},
}
_STAGE = re.compile(
    r"(?:stage|grade|class|figo|ajcc|bclc|nyha|child(?:-?pugh)?|第|y?[cp]?[tnmg])?[-_:]?"
    r"(?:(?P<number>\d|iv|vi?|i{1,3}|[一二三四五六])(?P<letter>[a-e])?(?P<part>[1-4])?"
    r"|(?P<alone>[a-e])(?P<sub>[1-4])?)[期级級型]?"
)


def stage_number(label: str) -> float | None:
    """The same in every table, so that an answer for one serves the next.

    >>> [stage_number(each) for each in ("ⅢA", "Stage IA2", "pT4b", "Ⅱ期", "Child B", "NX")]
    [3.1, 1.12, 4.2, 2.0, 2.0, None]
    """
    if not (found := _STAGE.fullmatch(label_key(label))) or (found["part"] and not found["letter"]):
        return None
    if found["alone"]:
        return "abcde".index(found["alone"]) + 1 + int(found["sub"] or 0) / 10
    whole = _NUMERALS.get(found["number"]) or int(found["number"])
    letter = "abcde".index(found["letter"]) + 1 if found["letter"] else 0
    return round(whole + letter / 10 + int(found["part"] or 0) / 100, 2)


def as_ordered_numbers(labels: Iterable[str]) -> dict[str, float]:
    """Those that are stages, or else words for grades, from the lowest."""
    keys = {label: label_key(label) for label in labels}
    stages = {label: n for label in keys if (n := stage_number(label)) is not None}
    words = sorted({key for key in keys.values() if key in GRADES}, key=GRADES.index)
    graded = {label: words.index(key) + 1.0 for label, key in keys.items() if key in words}
    found = stages if len(stages) >= len(graded) else graded
    return dict(sorted(found.items(), key=lambda item: item[1]))
