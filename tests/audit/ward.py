"""A simulated hospital: what is true of its patients, and the files in which that is written."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

PRIVATE_TEXT = "ask Dr Qiuzhen Ouyang"
PRIVATE_FOLDER = "Wenxiu Shangguan 上官文秀"
RECORD_PREFIX = "MRN77"
OLDEST, EXTREME_AGE = 85, 107.37
HORIZON = 24
CLASSES = {"ordinal": ["mild", "moderate", "severe"], "multinomial": ["viral", "toxic", "immune"]}
PREDICTORS = ("age", "albumin", "creat", "sbp", "smoker", "packs", "lesion")
CHINESE = {
    **{"record": "住院号", "age": "年龄", "albumin": "白蛋白", "creat": "肌酐", "sbp": "收缩压"},
    **{
        "smoker": "吸烟",
        "packs": "包年",
        "lesion": "病灶",
        "outcome": "结局",
        "months": "随访时间",
    },
    **{"site": "中心", "source": "来源", "year": "年份", "rival": "旧评分", "part": "分组"},
    **{"ratio": "比值", "weight": "权重", "cluster": "抽样单位", "entered": "入组时间"},
}
_PARTS = {"study": 120, "apart": 60, "later": 90}  # patients


@dataclass
class Ward:
    """`truth` is what the cells mean. Options spoil `cells`, and give the answers that mend them.

    By `part`, a row is the study's, or can be set apart as a cohort, or is of a later patient.
    """

    rng: np.random.Generator
    family: str
    truth: pd.DataFrame
    cells: pd.DataFrame
    part: pd.Series
    signal: pd.Series
    names: dict[str, str] = field(default_factory=lambda: {name: name for name in CHINESE})
    layout: str = "csv"
    has_second_file: bool = False
    competes: bool = False
    headers: dict[str, str] = field(default_factory=dict)  # where the files have another name
    labels: dict[str, str] = field(default_factory=dict)  # where the report has
    cohorts: dict[str, pd.Series] = field(default_factory=dict)  # by name: which rows

    @property
    def in_file(self):
        """Which rows the study's own file holds."""
        return self.part.isin(["study"] if self.has_second_file else ["study", "apart"])

    def printed(self, column):
        return self.labels.get(column, self.names[column])

    def add(self, column, values):
        self.truth[column] = values
        self.cells[column] = self.truth[column].astype(object)

    def some(self, share):
        return self.rng.random(len(self.truth)) < share

    def by_patient(self, choices):
        codes = pd.factorize(self.truth["record"])[0]
        return self.rng.choice(choices, codes.max() + 1)[codes]

    def write(self, cells, stem: Path, layout=None):
        headers = self.names | self.headers
        layout, frame = layout or self.layout, cells.rename(columns=headers)
        path = stem.with_suffix(".xlsx" if layout in ("xlsx", "sheets") else ".csv")
        if path.suffix == ".xlsx":
            with pd.ExcelWriter(path) as workbook:
                if layout == "sheets":  # the first holds other patients
                    others = self.cells[self.part == "later"].rename(columns=headers)
                    others.to_excel(workbook, sheet_name="2019", index=False)
                frame.to_excel(workbook, sheet_name="2024", index=False)
        elif layout == "european":
            commas = frame.map(lambda x: str(x).replace(".", ",") if _is_number(x) else x)
            commas.to_csv(path, index=False, sep=";", encoding="gbk")
        else:
            frame.to_csv(path, index=False)
        return path


def is_analysed(truth):
    """Whether each row has an outcome, and meets any criterion."""
    return truth["outcome"].notna() & truth.get("eligible", True)


def _is_number(cell):
    return isinstance(cell, float) and not np.isnan(cell)


def simulate(rng, family, repeated):
    """With `repeated`, a third of the patients have two rows."""
    count = sum(_PARTS.values())
    visits = 1 + (repeated & (rng.random(count) < 1 / 3))
    patient = np.repeat(np.arange(count), visits)
    n, smoker = len(patient), (rng.random(count) < 0.45)[patient]
    frailty = rng.normal(size=count)[patient]
    truth = pd.DataFrame(
        {
            "record": [f"{RECORD_PREFIX}{k:04}" for k in rng.permutation(9999)[patient]],
            "age": rng.uniform(35, OLDEST, count).round(1)[patient],
            "albumin": (38 - 2 * frailty + rng.normal(0, 3.5, n)).round(1),
            "creat": rng.lognormal(0, 0.25, n).round(2),
            "sbp": rng.normal(135, 15, n).round(),
            "smoker": np.where(smoker, "yes", "no"),
            "packs": smoker * rng.integers(5, 50, count)[patient].astype(float),
            "lesion": rng.choice(["flat", "raised", "sunken"], n, p=[0.45, 0.3, 0.25]),
        }
    )
    part = pd.Series(np.repeat(list(_PARTS), list(_PARTS.values()))[patient])
    signal = (truth["age"] - 60) / 14 - (truth["albumin"] - 38) / 4 + 4 * np.log(truth["creat"])
    signal += 0.8 * (truth["lesion"] == "raised") + 0.7 * smoker - 0.6 + 0.4 * frailty
    signal = rng.choice([0.7, 1.0, 1.3]) * signal + 0.7 * (part == "later")
    truth = truth.assign(**_outcome(rng, family, signal.to_numpy(), truth))
    truth.loc[truth["record"] == truth["record"][10], "age"] = EXTREME_AGE
    for column, share in {"albumin": rng.choice([0.08, 0.25]), "lesion": 0.06}.items():
        truth.loc[rng.random(n) < share, column] = np.nan
    truth.loc[[5, 50, int(np.argmax(part == "apart"))], "outcome"] = np.nan
    order = rng.permutation(n)
    truth, part, signal = (
        each.iloc[order].reset_index(drop=True) for each in (truth, part, signal)
    )
    return Ward(rng, family, truth, truth.astype(object), part, signal)


def _outcome(rng, family, signal, truth):
    noisy = signal + rng.logistic(size=len(signal))
    if family == "binomial":
        return {"outcome": np.where(noisy > 0.5, "yes", "no")}
    if family == "gaussian":
        return {"outcome": (50 + 4 * noisy).round(1)}
    if family == "cox":
        time, end = rng.exponential(40 * np.exp(-0.7 * signal)), rng.uniform(12, 70, len(signal))
        months = np.ceil(2 * np.minimum(time, end)) / 2
        return {"outcome": np.where(time < end, "yes", "no"), "months": months}
    if family == "ordinal":
        return {"outcome": np.array(CLASSES[family])[np.digitize(noisy, [-1, 1])]}
    pulls = np.column_stack([0 * signal + 0.4, signal, (truth["sbp"] - 135) / 12])
    return {"outcome": np.array(CLASSES[family])[(pulls + rng.gumbel(size=pulls.shape)).argmax(1)]}
