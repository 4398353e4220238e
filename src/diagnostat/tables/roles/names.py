"""Tell predictors from columns that only look like them. The outcome is never consulted."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from diagnostat.messages import Note
from diagnostat.tables.typing.cells import narrow
from diagnostat.tables.typing.variables import as_floats, is_numeric

MAX_UNASKED_LEVELS = 100  # a text column with more is used only when the user names it
_MOST_KINDS = 12  # of numbers that are taken for categories by their column's name

# Patterns for a name as `words` spells it.
_PERSON = r"(?:patient|pat|pt|subject|subj|participant|person|case|study|record|chart)"
_PATIENT_NUMBER = re.compile(
    rf"^(?:id|u?subjid|seqn|ssn|{_PERSON} ?(?:id|identifier|no|nr|nbr|num|number|code))$"
    r"|^(?:r|rand|random|indiv|ind|part) ?id$|^chart$"
    rf"|^(?:{_PERSON} )?(?:file|folder) (?:no|number)$"
    r"|^(?:id ?(?:no|nr|num|code)|uhid|(?:patient|subject|person) ?key)$"
    r"|\bmrn\b|^(?:hospital|hosp|nhs|medical record|mr) ?(?:no|number)$"
    r"|(?:住院|病案|病历|病歷|门诊|門診|登记|登記|就诊卡|档案|檔案)[号號]|身份[证證]|身分證"
    r"|^(?:患者|病人|受试者|受試者|病例)? ?(?:编号|編號|id)$|^(?:患者|病人|受试者|受試者)序[号號]$"
)
_OTHER_NUMBER = re.compile(
    r"(?:^| )(?:id|uid|uuid|identifier)(?: \d+)?$|^id "
    r"|\b(?:accession|barcode|phone|telephone|zip|postcode|email)(?: no| number| code)?$"
    r"|^(?:sample|specimen|visit|admission|serial|bed|row) (?:no|nr)$|[一-鿿]id$"
    r"|[编編序床卡][号號]|(?:标本|样本|检查|检验|流水|病理|影像|就诊|手机)号|条码|(?:电话|電話)$"
)
_PERSONAL_NAME = re.compile(
    r"^(?:(?:patient|first|last|full|given|family) ?)?name$|^(?:surname|initials)$|姓名"
)
_NOT_A_PATIENT = re.compile(
    r"\b(?:site|cent(?:er|re)|hospital|ward|bed|doctor|physician|provider|zip|postcode|type|source"
    r"|diagnosis|drug|visit)\b|床|医|醫|科室|中心|序[号號]"
)
_PERSON_ALONE = re.compile(r"^(?:patient|subject|participant|person|case|pid|eid|患者|病人)$")
_COUNTER = re.compile(
    r"^(?:|no|nr|num|number|index|idx|row ?(?:names?|num|number)?|obs|seq|sample)$"
)
_UNNAMED = re.compile(r"^(?:unnamed \d+|level 0)$")
_MEASURE = re.compile(
    r"\b(?:age|height|weight|dose|year|month|week|day|time|score|count)s?\b|年龄|年齡|身高|体重|评分|剂量"
)
_DATE = re.compile(
    r"\b(?:date|dob|birthday|birthdate|timestamp|datetime)\b|日期|时间|時間|生日|出生年月"
)
_REMARKS = re.compile(r"\b(?:note|comment|remark|address)s?$|[备備][注註]|[地住]址")
_REDCAP = re.compile(r"^redcap |^(?:event name|repeat (?:instrument|instance)|survey identifier)$")
_FORM_STATUS = re.compile(r"(?:^| )complete(?: \d+)?$")
_KIND = re.compile(
    r"(?:^| )(?:race|ethnic\w*|\w*type|blood group|site|cent(?:er|re)|region|occupation|religion"
    r"|marital(?: status)?|histology|a?etiology|diagnosis|department|code)$"
    r"|(?:民族|种族|血型|职业|婚姻|婚姻状况|类型|類型|分型|部位|科室|病因|地区|诊断|代码|编码)$"
)
_CODE_LIST = re.compile(
    r"\b(?:county|fips|district|province|postal|tract|icd(?: ?o)?(?: ?\d+)?|primary site|code)$"
    r"|(?:区划|区县|县|省份|街道|乡镇|邮编|代码|编码|[区县]码)$"
)
_TALLY = re.compile(r"^(?:n|no|num|number|total) |\b(?:at|to|from|since|per)\b")


@lru_cache(maxsize=2**14)
def words(name: str) -> str:
    """A name in lower-case words: PatientID and patient_id are both 'patient id'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", narrow(name))
    return re.sub(r"[\W_]+", " ", spaced).strip().casefold()


def is_unnamed(name: str) -> bool:
    return _UNNAMED.match(words(name)) is not None


def named_as_identifier(name: str) -> bool:
    spelt = words(name)
    return any(each.search(spelt) for each in (_PATIENT_NUMBER, _OTHER_NUMBER, _PERSONAL_NAME))


def is_personal_name(name: str) -> bool:
    return _PERSONAL_NAME.search(words(name)) is not None


def is_bookkeeping(name: str, names: Sequence[str]) -> bool:
    """Whether REDCap added a column. `names` are the first of the table's."""
    spelt = words(name)
    if _REDCAP.search(spelt):
        return True
    return _FORM_STATUS.search(spelt) is not None and any(
        _REDCAP.search(other) or other == "record id" for other in map(words, names)
    )


def named_as_codes(name: str, column: pd.Series) -> bool:
    """Whether a few whole numbers stand under a name such as race or blood type."""
    spelt = words(name)
    if not (_KIND.search(spelt) or _CODE_LIST.search(spelt)) or not _is_no_amount(spelt):
        return False
    distinct = column.dropna().unique() if is_numeric(column) else ()
    return 2 < len(distinct) <= min(_MOST_KINDS, len(column) / 5) and not any(
        v % 1 for v in distinct
    )


def _is_no_amount(spelt: str) -> bool:
    return not (_MEASURE.search(spelt) or _TALLY.search(spelt))


def could_name_patients(name: str) -> bool:
    spelt = words(name)
    return not (_MEASURE.search(spelt) or _NOT_A_PATIENT.search(spelt) or _DATE.search(spelt))


def reason_to_set_aside(name: str, column: pd.Series, first: bool = False) -> str | None:
    """Why a column is no predictor, or None if it is one. `first`: it is the leftmost."""
    if is_numeric(column):
        blank = np.isnan(values := as_floats(column))
        return _reason_for_numbers(name, values[~blank] if blank.any() else values, first)
    counts = column.value_counts()
    counts = counts[counts > 0]
    distinct, present = len(counts), counts.sum()
    if distinct < 2:
        return Note("constant") if distinct else Note("empty")
    if column.dtype.kind in "mM":
        return Note("date")
    spelt, labels = words(name), [str(label) for label in counts.index[:1000]]
    if distinct > 2 and named_as_identifier(name):
        return Note("identifier")
    if _names_people(spelt, distinct) or (distinct > 10 and is_serial(labels)):
        return Note("identifier")
    if distinct > 10 and _DATE.search(spelt) and all(re.search(r"\d\d", each) for each in labels):
        return Note("date")
    if distinct > 20 and all(re.fullmatch(r"[\d.]+ ?[/x×*] ?[\d.].*", each) for each in labels):
        return Note("several numbers in a cell")
    wordy = np.mean([label.count(" ") > 2 or len(label.encode()) > 30 for label in labels]) > 0.3
    if distinct >= 8 and distinct > present / 2:
        return Note("free text") if wordy or _REMARKS.search(spelt) else Note("identifier")
    if _REMARKS.search(spelt) and counts.min() == 1:
        return Note("free text")
    if distinct > MAX_UNASKED_LEVELS:
        return Note("free text") if wordy else Note("too many levels")
    return None


def _names_people(spelt: str, distinct: int) -> bool:
    """A crossover trial may have six subjects, but a few "cases" or "patients" may be kinds."""
    most_kinds = 10 if spelt == "case" else 5
    return distinct > most_kinds and _PERSON_ALONE.match(spelt) is not None


def is_serial(labels: list[str]) -> bool:
    """Whether labels are like P001 and P002: one prefix, then three digits or more."""
    found = [re.fullmatch(r"(\D*)\d{3,}", label) for label in labels]
    return all(found) and len({each[1] for each in found if each}) == 1


def _reason_for_numbers(name: str, values: np.ndarray, first: bool) -> str | None:
    if not values.size:
        return Note("empty")
    low, high, spelt = values.min(), values.max(), words(name)
    if low == high:
        return Note("constant")
    if low > 1000 and not _CODE_LIST.search(spelt) and _are_dates(spelt, values, low, high):
        return Note("date")
    if low < 0 or np.any(values[:100] % 1) or np.any(values != np.floor(values)):
        return None  # nothing is numbered with fractions, whatever its name (NO is nitric oxide)
    distinct = 2 if high - low == 1 else len(pd.unique(values))
    unique, span = distinct == len(values), high - low + 1
    if distinct > 2 and named_as_identifier(name):
        return Note("identifier")
    if distinct > _MOST_KINDS and low >= 100 and _CODE_LIST.search(spelt) and _is_no_amount(spelt):
        return Note("too many codes")
    if distinct > 2 and (is_unnamed(name) or _COUNTER.match(spelt)):
        rising = np.mean(np.diff(values) > 0) > 0.9
        if rising or (first and (unique or is_unnamed(name))):
            return Note("identifier")
    if _names_people(spelt, distinct):
        return Note("identifier")
    if _MEASURE.search(spelt):
        return None
    if not unique and distinct < 10:
        return None
    steps = np.diff(values)
    # Measurements this close together would tie: that none does has a chance below exp(-15).
    crowded = distinct**2 > 30 * span
    filtered = first and distinct >= 20 and span <= 3 * distinct and steps.min() > 0
    if unique and (
        crowded or filtered or (distinct >= (10 if low <= 1 else 20) and np.all(steps == 1))
    ):
        return Note("row counter")
    if first and distinct >= 20 and low <= 1 and span == distinct and steps.min() >= 0:
        visits = np.bincount((values - low).astype(np.intp))
        if visits.max() <= 5 * np.median(visits):  # 1, 1, 2, 2, ..., and not a sorted skewed count
            return Note("identifier")
    same_length = len(f"{low:.0f}") == len(f"{high:.0f}")
    long = low >= 1e9 or (low >= 1e5 and span < low / 10)
    if distinct >= 10 and same_length and long and np.any(values % 10):
        return Note("identifier")
    return None


def holds_dates(name: str, column: pd.Series, typed_so: bool = False) -> bool:
    """`typed_so`: its cells are written as dates. Others are numbers, such as 20240131."""
    if typed_so or not is_numeric(column) or not column.notna().any():
        return typed_so
    return column.min() > 1000 and reason_to_set_aside(name, column) == "date"


def _are_dates(spelt: str, values: np.ndarray, low: float, high: float) -> bool:
    """Whether numbers are dates like 20240131, or a spreadsheet's count of days."""
    if low >= 1900_01_01 and high < 2100_00_00 and not np.any(values % 1):
        month, day = values // 100 % 100, values % 100
        if np.all((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)):
            return True
    if _DATE.search(spelt):
        return high > 20_000  # above any duration in days or minutes
    from_2000_to_2040 = low >= 36_526 and high <= 51_136
    return from_2000_to_2040 and not np.any(values % 1) and len(pd.unique(values)) >= 10


def patient_rank(name: str, column: pd.Series) -> int | None:
    """How surely an identifier stands for a patient, 0 being surest; None if it does not."""
    spelt = words(name)
    if _PATIENT_NUMBER.search(spelt) or _PERSON_ALONE.match(spelt):
        return 0
    if is_unnamed(name) or _COUNTER.match(spelt) or _NOT_A_PATIENT.search(spelt):
        return None
    labels = column.dropna().unique()
    if len(labels) <= max(10, len(column) / 100):
        return None
    if _PERSONAL_NAME.search(spelt):
        return 1
    numbered = named_as_identifier(name) or is_numeric(column)
    return 2 if numbered or is_serial(list(map(str, labels[:1000]))) else None
