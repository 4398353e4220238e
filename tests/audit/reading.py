"""A written report's parts, tables and figures, and the numbers in them."""

import html
import re
from typing import NamedTuple

_NUMBER = re.compile(r"[+−-]?\d+(?:,\d{3})*(?:\.\d+)?")


class Printed(NamedTuple):
    value: float
    slack: float  # half of its last digit

    def shows(self, value):
        return abs(self.value - value) <= self.slack + 1e-9


def numbers(text):
    found = [each.replace("−", "-").replace(",", "") for each in _NUMBER.findall(text)]
    return [Printed(float(each), 0.5 / 10 ** len(each.partition(".")[2])) for each in found]


def shows(text, value, decimals=2):
    """Whether the text has this value, rounded to at least so many decimals."""
    return any(each.shows(value) and each.slack < 10**-decimals for each in numbers(text))


def words(markup):
    bare = re.sub(r"<(style|script)\b.*?</\1>", " ", markup, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", bare)).split())


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


class Manuscript:
    def __init__(self, path):
        self.path, self.source = path, path.read_text(encoding="utf-8")

    def part(self, name):
        return words(re.search(f'<section id="{name}">(.*?)</section>', self.source, re.S)[1])

    @property
    def tables(self):
        found = []
        for head, body in re.findall(r"<thead>(.*?)</thead>(.*?)</table>", self.source, re.S):
            found.append(Table(_rows(head)[-1], _rows(body)))
        return found

    def figure(self, name):
        """Its lines of text, or None if it was not drawn."""
        path = self.path.parent / "figures" / f"{name}.svg"
        if not path.exists():
            return None
        texts = re.findall(r"<text\b[^>]*>(.*?)</text>", path.read_text(encoding="utf-8"), re.S)
        return [words(each) for each in texts]


def _rows(markup):
    rows = re.findall(r"<tr\b.*?</tr>", markup, re.S)
    return [[words(c) for c in re.findall(r"<t[dh]\b.*?</t[dh]>", row, re.S)] for row in rows]
