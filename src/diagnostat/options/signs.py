"""Signs and numbers as a Chinese keyboard types them."""

import re

NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−。’\u00a0\u202f\u2009\u3000", "-.'    "
)
_PLAIN = NARROW | str.maketrans("《》×÷≧≦⩾⩽", "<>*/≥≤≥≤")
COMPARISON = re.compile("[<>＜＞][=＝]?|[≥≤≧≦⩾⩽]|[=＝]{1,2}")


def plain(rule: str) -> str:
    """For signs and numbers only. A column's name or a label must stay as the user wrote it.

    >>> plain("ｘ×８８．４ if x＜15"), plain("≧")
    ('x*88.4 if x<15', '>=')
    """
    return rule.translate(_PLAIN).replace("≥", ">=").replace("≤", "<=")


def unclear_comma(text: str) -> str | None:
    """Where a comma may mark thousands as well as divide a list. Half a year or so is no tail.

    >>> unclear_comma("365,1,825"), unclear_comma("7,180"), unclear_comma("1,095,1,825")
    ('1,825', None, None)
    """
    if re.search(r"\d,0\d\d\b", text := plain(text)):
        return None  # this list writes its thousands so
    found = re.search(r"(?<![\d.])\d,(?!180|36[05]|730)\d{3}(?![\d.])", text)
    return found and found[0]


def split_numbers(text: str, commas_divide: bool = False) -> list[str]:
    """A list of numbers. No number starts with 0, so 1,095 is one even where `commas_divide`.

    >>> split_numbers("1,095, 1,825"), split_numbers("365,730、１０９５")
    (['1095', '1825'], ['365', '730', '1095'])
    >>> split_numbers("7,180", True), split_numbers("1,095,1,825", True)
    (['7', '180'], ['1095', '1825'])
    """
    text = plain(text)
    if not commas_divide or re.search(r"\d,0\d\d\b", text):
        text = re.sub(r"(?<![\d.])(\d),(?=\d{3}\b(?!,\d{3}\b))", r"\1", text)
    return re.findall(r"[^\s,、;]+", re.sub(r"(?<=\d),(?=0\d\d\b)", "", text))
