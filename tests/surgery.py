"""A ward's export as a doctor has it: Chinese headings, dates, and no index worked out yet."""

import io

import numpy as np
import pandas as pd

CRITERIA = "年龄>=40"
DERIVED = (
    "NLR=中性粒细胞/淋巴细胞",
    "随访月数=months(手术日期,first(死亡日期,末次随访))",
    "死亡=not(blank(死亡日期))",
)


def surgical_workbook(n=260, seed=3):
    draw = np.random.default_rng(seed)
    age, albumin = draw.normal(60, 11, n).round(), draw.normal(39, 4, n).round(1)
    neutrophils, lymphocytes = draw.gamma(9, 0.5, n).round(2), draw.gamma(12, 0.15, n).round(2)
    stage = draw.choice(3, n, p=[0.25, 0.3, 0.45])
    risk = (age - 60) / 14 - (albumin - 39) / 4 + 0.5 * (neutrophils / lymphocytes - 2.7)
    risk += 0.7 * (stage - 1)
    start = pd.Timestamp("2015-01-01") + pd.to_timedelta(draw.integers(700, size=n), "D")
    lived, seen = draw.exponential(2500 * np.exp(-0.7 * risk)) + 5, draw.uniform(900, 2600, n)
    end = pd.Series(start + pd.to_timedelta(np.minimum(lived, seen).round(), "D"))
    table = pd.DataFrame(
        {
            "住院号": [f"ZY{20150000 + 7 * k}" for k in range(n)],
            "年龄": age,
            "分期": np.array(["Ⅰ", "Ⅱ", "Ⅲ"])[stage],
            "ALB": albumin,
            "中性粒细胞": neutrophils,
            "淋巴细胞": lymphocytes,
            "并发症": np.where(risk + draw.logistic(size=n) > 0.7, "有", "无"),
            "手术日期": start,
            "死亡日期": end.where(lived < seen),
            "末次随访": end.where(lived >= seen),
        }
    )
    table.to_excel(file := io.BytesIO(), index=False)
    return file.getvalue()
