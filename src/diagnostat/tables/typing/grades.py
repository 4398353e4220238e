"""Levels that have an order of their own, such as stages, grades and ranges."""

import re
import unicodedata
from collections.abc import Sequence

Rank = tuple[float, ...]

_ROMAN = ("0", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_CHINESE = "零一二三四五六七八九十"
_SCALES = (  # the steps of each, with the spellings of one step between bars
    "none|no|absent|normal|无|正常 minimal|trace|轻微 mild|slight|轻|轻度|轻型|轻症|輕度 "
    "moderate|中|中度|中型|普通型 severe|重|重度|重型|重症|严重 "
    "verysevere|critical|极重|极重度|危重|危重型|危重症",
    "verylow|极低|极低危 low|低|低危|低风险|低度 "
    "intermediate|medium|mid|middle|moderate|中|中等|中危|中风险|中度 high|高|高危|高风险|高度 "
    "veryhigh|极高|极高危|很高危",
    "well|welldifferentiated|高分化 moderate|moderately|moderatelydifferentiated|中分化 中低分化 "
    "poor|poorly|poorlydifferentiated|低分化 undifferentiated|未分化",
    "early|早期 intermediate|中期 late|advanced|晚期",
    "never|从不 rarely|很少 occasionally|sometimes|偶尔|有时 often|经常 daily|always|每天|总是",
    r"-|negative|阴性 ±|+-|+/-|trace|弱阳性 +|1+ ++|2+ +++|3+ ++++|4+",
    "negative|阴性|陰性|benign|良性 "
    "equivocal|indeterminate|inconclusive|borderline|可疑|不确定|交界性 "
    "suspicious|可疑阳性|可疑恶性 "
    "weaklypositive|weakpositive|弱阳性 positive|阳性|陽性|malignant|恶性 "
    "stronglypositive|strongpositive|强阳性",
)
_STEPS = [
    {word: k for k, step in enumerate(each.split()) for word in step.split("|")} for each in _SCALES
]
_SCALE_NAME = r"stage|grade|class|nyha|killip|ecog|asa|bi-?rads|child(?:-?pugh)?|quartile|tertile"
_GRADE = re.compile(
    rf"(?P<scale>(?:{_SCALE_NAME})*|第|[cpy]{{0,2}}[tnm]|[gfq])"
    rf"(?P<step>\d{{1,2}}|[ivx]{{1,4}}|[{_CHINESE}])(?P<part>[a-c]?\d?)(?P<of>[期级級度]?)"
)
_RANGE = re.compile(
    r"(?P<sign>[<>]=?|[≤≥])?(?P<low>\d+(?:\.\d+)?)[^\d\-~–]{0,6}?"
    r"(?:(?P<to>[-~–至])\d*(?:\.\d+)?\D{0,6}|(?P<open>\+|及?以[上下]))?"
)
_INTERVAL = re.compile(r"[(\[](-?(?:\d+(?:\.\d+)?|inf)),-?(?:\d+(?:\.\d+)?|inf)[)\]]")
_SIGNS = re.compile(r"\(?(\d?[-−–—+±/]+)\)?")
_GRADED_NAME = re.compile(
    rf"(?<![a-z])(?:{_SCALE_NAME.replace('class|', '')})(?![a-z])|分期|分级|分級|级别|等级|程度"
)
_UNRANKED = re.compile(r"[cp]?[tnmg]x|unknown|other|\(other\)|不详|未知|其他")
_BEFORE_T1 = {"ta": "t0a", "tis": "t0b", "pta": "pt0a", "ptis": "pt0b"}


def in_natural_order(name: str, levels: Sequence[str]) -> list[str] | None:
    """From the lowest, or None if they have no order. Bare codes have one only if `name` says so.

    >>> in_natural_order("x", ["ⅢA", "Ⅰ", "Ⅳ", "Ⅱ"]), in_natural_order("x", ["重", "轻", "中"])
    (['Ⅰ', 'Ⅱ', 'ⅢA', 'Ⅳ'], ['轻', '中', '重'])
    >>> in_natural_order("stage", ["2", "1"]), in_natural_order("centre", ["2", "1"])
    (['1', '2'], None)
    """
    keys = {level: _key(level) for level in levels}
    last = [level for level in levels if is_unranked(level)]
    ranked = [level for level in levels if level not in last]
    texts = [keys[level] for level in ranked]
    is_graded = bool(_GRADED_NAME.search(unicodedata.normalize("NFKC", name).casefold()))
    ranks = _by_words(texts) or _by_grade(texts, is_graded) or _by_range(texts)
    if len(ranked) < 2 or ranks is None:
        return None
    return [*(level for _, level in sorted(zip(ranks, ranked, strict=True))), *last]


def is_unranked(level: str) -> bool:
    """Whether it stands outside any order, as Tx and "unknown" do."""
    return bool(_UNRANKED.fullmatch(_key(level)))


def _key(level: str) -> str:
    key = "".join(unicodedata.normalize("NFKC", level).casefold().replace("_", " ").split())
    if signs := _SIGNS.fullmatch(key):  # a laboratory writes - as (-), or with any dash
        return re.sub("[−–—]", "-", signs[1])
    return _BEFORE_T1.get(key, key)


def _by_words(texts: list[str]) -> list[Rank] | None:
    texts = [text.removesuffix("risk").removesuffix("组") for text in texts]
    steps = next((each for each in _STEPS if each.keys() >= set(texts)), None)
    return [(steps[text],) for text in texts] if steps else None


def _by_grade(texts: list[str], is_graded: bool) -> list[Rank] | None:
    """Of a span such as III-IV, the start counts."""
    letters = [re.fullmatch(rf"(?:{_SCALE_NAME})*([a-e])[期级級]?", text) for text in texts]
    if all(letters) and (is_graded or all(len(text) > 1 for text in texts)):
        return [(ord(each[1]),) for each in letters if each]
    found = [_GRADE.fullmatch(re.split(r"(?<!bi)[-~–+/]", text)[0]) for text in texts]
    grades = [each for each in found if each and _step(each["step"]) is not None]
    if len(grades) < len(texts) or len({each["scale"] for each in grades}) != 1:
        return None
    if not is_graded and all(each[0].isdigit() for each in grades):
        return None
    return [(_step(each["step"]) or 0, *map(ord, each["part"])) for each in grades]


def _step(text: str) -> int | None:
    if text.isdecimal():
        return int(text)
    return next((list(each).index(text) for each in (_ROMAN, list(_CHINESE)) if text in each), None)


def _by_range(texts: list[str]) -> list[Rank] | None:
    """Such as <40, 40-59 and ≥60, or (0,40]. One bare number may stand among the former."""
    if all(cut := [_INTERVAL.fullmatch(text) for text in texts]):
        return [(float(each[1]),) for each in cut if each]
    found = [each for each in map(_RANGE.fullmatch, texts) if each]
    bounded = [each for each in found if each["sign"] or each["to"] or each["open"]]
    if len(found) < len(texts) or not bounded:
        return None
    return [(float(each["low"]), _side(each["sign"] or each["open"] or "")) for each in found]


def _side(sign: str) -> int:
    return -1 if sign[:1] in ("<", "≤") or "下" in sign else int(bool(sign))
