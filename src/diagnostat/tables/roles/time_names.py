"""What names and labels say of follow-up. The checks ask the values first."""

import re
from collections.abc import Sequence
from functools import lru_cache

from diagnostat.tables.roles.names import words
from diagnostat.tables.typing.cells import label_key

_UNIT = r"(?:time|days?|weeks?|months?|years?|yrs?)"
_ENDPOINT = r"(?:os|pfs|dfs|rfs|efs|dss|css|dmfs|lrfs|ffs|pfi|dfi|ttp)"
_ENDPOINT_ZH = r"(?:总生存|總生存|无病生存|無病生存|无进展生存|無進展生存|无复发生存|无事件生存)"
_FOLLOW_UP = re.compile(
    r"\bfollow ?up|\blen ?fol|\blast ?(?:contact|seen)"
    rf"|\bsurv(?:ival)? ?{_UNIT}|\b{_UNIT} (?:to|until|surv\w*|at risk|followed)\b"
    rf"|\b(?:fu|{_ENDPOINT}|obs\w*|event|death|censor\w*|person)(?: ?{_UNIT}| mo)$"
    r"|^(?:[a-z]?time ?\d?|days|months|t|fu|tte|os|pfs|dfs|rfs|surv|survival|pyears|pyrs)$"
    r"|随访|隨訪|生存(?:时间|時間|期|月|天)|存活|观察(?:时间|期|天|月|年)|(?:死亡|复发|事件)时间|人年"
)
_DURATION = re.compile(
    rf"{_UNIT}\b|\b(?:duration|los|stay|length)\b|时间|時間|时长|天数|月数|年数|^[天周月年]$"
)
_LAST_SEEN = re.compile(r"follow ?up|\blast|\bfu\b|contact|censor|随访|隨訪|末次|最后|联系")
_CALENDAR = re.compile(r"\bage\b|birth|\byear of\b|年龄|年齡|出生|年份")
_ENTRY = re.compile(
    r"entry|\b(?:t ?start|start\w*|enter\w*|enrol\w*|begin\w*|recruit\w*|t ?0|time ?[01]|left)\b"
    r"|truncat|\b(?:age ?(?:in|0)|baseline age|age at baseline)\b"
    r"|入组|入組|进入|進入|入队|入选|纳入|起始|开始|開始|基线年龄"
)
_VISIT = re.compile(
    r"visit|^(?:day|week|month|year|time|cycle|wave|seq|enum|order)$|\b(?:seq\w*|ady)\b"
    r"|访视|訪視|次序|序次|第几次|次数|周期|(?:就诊|检查|复查|随访|治疗)日期"
)
_CENSORING_FLAG = re.compile(r"cnsr|\bcens(?:or\w*)?(?:\b|\d)|删失|刪失|截尾|设限|設限")
_SURVIVED = re.compile(r"^(?:is |still )?(?:alive|living|survived|survivor)$|存活$|是否生存")
_DEATH = re.compile(r"\b(?:died|dead|deaths?|deceased|mortality|vital|os|expired)\b|死亡|生存状态")
_OTHER_STATUS = re.compile(
    rf"^{_ENDPOINT}(?: ?(?:status|stat|event|ind|flag|cens\w*|cnsr|状态|结局|事件))$"
    rf"|^(?:status|event) {_ENDPOINT}$|^{_ENDPOINT}$|{_ENDPOINT_ZH}(?:状态|结局|事件|狀態)"
    r"|\bvital status|\bcause of death|\bdeath classif|^cod\b|^(?:evntdesc|cnsdtdsc)$"
    r"|\b(?:overall|free|specific) survival status|死因|死亡原因|生存状态"
    r"|\b(?:^tumou?r|neoplasm cancer) status$|\bnew tumou?r event|\blost to follow"
)
_EVENT = re.compile(
    r"^(?:recur(?:rence|red)?|relapsed?|progress(?:ion|ed)|died|dead|death)(?: status| event)?$"
    r"|^(?:是否|术后)?(?:复发|復發|进展|死亡)(?:状态|转移|与否|情况)?$"
)
_PARAMETER = re.compile(r"^(?:param(?:cd|n)?|end ?point (?:name|code)|终点名称)$")
_OF_ENDPOINTS = re.compile(
    rf"\bend ?point|\b(?:e|event |outcome )type|^outcome$|\b{_ENDPOINT}\b|death|relapse|recurr"
    r"|progress|终点|終點|(?:事件|结局)类|死亡|复发|进展|生存"
)
_SIDE_OR_ARM = re.compile(
    r"\b(?:left|right|l|r|od|eyes?|side|laterality|(?:un)?treat\w*|trt|arm|control|placebo|case"
    r"|(?:un)?exposed|yes|no|male|female)\b|[左右眼侧男女是]|治疗|对照|暴露|病例"
)
_MAIN_ROW = re.compile(r"\b(?:primary|baseline|index|ablfl)\b|原发|原發|基线|主要诊断")
_NOT_STEM = re.compile(
    rf"\b(?:{_UNIT}|mos?|status|stat|event|ind|flag|cens\w*|cnsr|to|of)\b"
    r"|(?<=\w\w)(?:time|stat|status)\b|时间|時間|状态|狀態|月数|天数|结局|是否|[期月天]$"
)
_CENSORED = re.compile(
    r"0|0:.*|false|no|none|noevent|eventfree|(?:censor|alive|living|lost|surviv|withdr|diseasefree).*"
    r"|ltfu|存活|生存|健在|仍存活|删失|刪失|截尾|失访|失訪|[无無否]|无事件|未(?:发生|死亡|复发|进展).*"
)
_DIED = re.compile(r"dead|died|death|deceased|expired|event|死亡|已死亡|去世")


def is_follow_up_name(name: str) -> bool:
    return _FOLLOW_UP.search(words(name)) is not None


def is_duration_name(name: str) -> bool:
    return _DURATION.search(words(name)) is not None


def is_last_seen_name(name: str) -> bool:
    return _LAST_SEEN.search(words(name)) is not None


def is_calendar_name(name: str) -> bool:
    """An age or a year, which does not count from the start of follow-up."""
    return _CALENDAR.search(words(name)) is not None


def is_entry_name(name: str) -> bool:
    return _ENTRY.search(words(name)) is not None


def is_visit_name(name: str) -> bool:
    return _VISIT.search(words(name)) is not None


def marks_main_row(name: str) -> bool:
    return _MAIN_ROW.search(words(name)) is not None


def is_censoring_name(name: str) -> bool:
    return _CENSORING_FLAG.search(words(name)) is not None


def is_survivor_name(name: str) -> bool:
    return _SURVIVED.search(words(name)) is not None


def is_death_name(name: str) -> bool:
    return _DEATH.search(words(name)) is not None


def is_status_name(name: str) -> bool:
    return _OTHER_STATUS.search(words(name)) is not None


def is_event_name(name: str) -> bool:
    return _EVENT.search(words(name)) is not None


def is_parameter_name(name: str) -> bool:
    """A column that says which endpoint a row is of, as CDISC's PARAMCD does."""
    return _PARAMETER.search(words(name)) is not None


def is_endpoint_label(label: str) -> bool:
    pattern = rf"{_ENDPOINT}|{_ENDPOINT_ZH}期?|(?:overall|\w+ free) survival"
    return re.fullmatch(pattern, words(label)) is not None


def may_name_endpoints(name: str, labels: Sequence[str]) -> bool:
    return any(_OF_ENDPOINTS.search(words(each)) for each in (name, *labels))


def is_side_or_arm(text: str) -> bool:
    return _SIDE_OR_ARM.search(words(text)) is not None


@lru_cache(maxsize=50_000)  # several checks ask it of every column
def is_about_time(name: str) -> bool:
    patterns = (_FOLLOW_UP, _DURATION, _LAST_SEEN, _ENTRY, _OTHER_STATUS, _PARAMETER)
    spelt = words(name)
    return any(each.search(spelt) for each in patterns)


def stem(name: str) -> str:
    """What a time and its status share.

    >>> stem("DFS_MONTHS"), stem("DFS_STATUS"), stem("复发时间"), stem("是否复发")
    ('dfs', 'dfs', '复发', '复发')
    """
    return "".join(_NOT_STEM.sub("", words(name)).split())


def means_censored(label: str) -> bool:
    return _CENSORED.fullmatch(label_key(label).replace("-", "").replace("_", "")) is not None


def means_died(label: str) -> bool:
    return _DIED.fullmatch(label_key(label)) is not None
