"""Users' names where space is short. Widths are in narrow characters; a Chinese one counts two."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import takewhile

from rich.cells import cell_len, chop_cells, set_cell_size

from diagnostat.messages import visible

_WIDE = "\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef"
# A line may end after a space, an underscore or a Chinese character, but not before punctuation.
_UNBROKEN = re.compile(rf"[（“]*(?:[{_WIDE}]|[^\s_{_WIDE}]+_*|_+|\s)[，。；：、）”？%]*\s*")


def unbroken(text: str) -> list[str]:
    """The pieces of a text that a line should not end inside."""
    return _UNBROKEN.findall(text)


def wrap(text: str, width: int) -> list[str]:
    """Lines of at most this width, in English or Chinese."""
    lines = [""]
    for word in unbroken(visible(text)):
        for piece in chop_cells(word, width) if cell_len(word.rstrip()) > width else [word]:
            if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def short(text: str, width: int = 34) -> str:
    """One label, cut to a width. Labels that are shown together need `shortened`."""
    text = visible(text)
    if cell_len(text) <= width:
        return text
    return f"{_head(text, width * 2 // 3)}…{_head(text[::-1], width // 3 - 1)[::-1]}"


def shortened(texts: Iterable[object], width: int = 34) -> list[str]:
    """Labels cut to a width. Those that differ still do, where possible at their own difference.

    >>> shortened([f"albumin measured {when} treatment began" for when in ("before", "after")], 20)
    ['albumi…before treat…', 'albumi…after treatm…']
    """
    given = [visible(str(text)) for text in texts]
    labels = {text: short(text, width) for text in given}
    by_start = defaultdict(list)
    for text, label in labels.items():
        if label != text:
            by_start[_head(text, width * 2 // 3)].append(text)
    for alike in by_start.values():
        if len(alike) > 1:
            labels |= {text: _at_difference(text, alike, width) for text in alike}
    uses_of, numbered = Counter(labels.values()), 0
    for text, label in labels.items():
        if uses_of[label] > 1:
            numbered += 1
            labels[text] = f"{short(text, width - 5)} ({numbered})"
    return [labels[text] for text in given]


def wrapped(texts: Iterable[object], width: int = 30, lines: int = 2) -> list[str]:
    """Labels for a figure: each on a few lines, and `shortened` only if they are not enough."""
    return ["\n".join(_on_lines(text, width, lines)) for text in shortened(texts, width * lines)]


def with_unit(name: str, unit: str) -> str:
    """
    >>> with_unit("Weight", "g"), with_unit("Weight (g)", "g")
    ('Weight (g)', 'Weight (g)')
    """
    is_said = re.search(rf"(?<![A-Za-z]){re.escape(unit)}(?![A-Za-z])", name) if unit else True
    return name if is_said else f"{name} ({unit})"


def _on_lines(text: str, width: int, lines: int) -> list[str]:
    while len(found := wrap(text, width)) > lines:
        width += 2
    return found


def _head(text: str, width: int) -> str:
    return set_cell_size(text, width).rstrip()


def _at_difference(text: str, alike: list[str], width: int) -> str:
    shared = max(
        (_common_start(text, other) for other in alike if other != text), key=len, default=""
    )
    # From the start of that word or, given room, of the one before: "day 2" says more than "2".
    words = r"(?:[A-Za-z]{1,10}[ _])?" * (width >= 40) + r"[A-Za-z0-9.]{0,6}$"
    start = len(re.sub(words, "", shared))
    head, room = _head(text, width // 3), width - width // 3 - 2
    rest = text[max(start, len(head)) :]
    return f"{head}…{rest if cell_len(rest) <= room + 1 else _head(rest, room) + '…'}"


def _common_start(a: str, b: str) -> str:
    return "".join(
        x for x, _ in takewhile(lambda pair: pair[0] == pair[1], zip(a, b, strict=False))
    )
