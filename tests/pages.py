"""Read a written report back."""

import html
import re
from html.parser import HTMLParser

import docx


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.texts = path.read_text(encoding="utf-8"), [], []
        self.feed(self.source)
        self.text = "\n".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def word_text(path):
    document = docx.Document(path)
    lines = ("".join(node.itertext("{*}t")) for node in document.element.iter("{*}p"))
    return "\n".join(lines).replace("\N{NO-BREAK SPACE}", " ")


def part_text(path, *names):
    """The text of some of a page's parts, without its figures' own."""
    source = path.read_text(encoding="utf-8")
    parts = (re.search(f'<section id="{name}">(.*?)</section>', source, re.S)[1] for name in names)
    return html.unescape(re.sub(r"<svg.*?</svg>|<[^>]+>", " ", " ".join(parts), flags=re.S))
