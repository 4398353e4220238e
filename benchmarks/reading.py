"""Reading a clean table, against pandas.read_csv and pandas.read_excel.

Run: python benchmarks/reading.py [rows, 1,000,000 by default]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import best_time, peak_memory, print_table

from diagnostat import read_table
from diagnostat.tables.cohort import prepare_cohort

SETUP = "import pandas as pd; from diagnostat import read_table"
GRADES = {"none": "无", "mild": "轻度", "severe": "重度"}


def patients(n_rows: int, n_columns: int = 30) -> pd.DataFrame:
    """An identifier, an outcome, and measurements, counts and labels, some with blanks."""
    random = np.random.default_rng(0)
    table = {"id": np.arange(n_rows), "y": random.choice(["no", "yes"], n_rows)}
    for position in range(n_columns - 2):
        if position % 7 == 0:
            cells = random.choice(["none", "mild", "severe"], n_rows)
        elif position % 7 == 1:
            cells = random.integers(0, 300, n_rows)
        else:
            cells = random.lognormal(2, 1, n_rows).round(2)
            cells[random.random(n_rows) < 0.05] = np.nan
        table[f"x{position}"] = cells
    return pd.DataFrame(table)


def names(count: int) -> list[str]:
    signs = list("张王李赵刘陈杨黄周吴徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡")
    return ["".join(each) for each in np.random.default_rng(0).choice(signs, (count, 3))]


def compare(label: str, path: Path, peer: str = "read_csv", **options: str) -> list[str]:
    theirs = best_time(partial(getattr(pd, peer), path, **options), 5, 4)
    ours = best_time(partial(read_table, path), 5, 4)
    cohort = best_time(partial(prepare_cohort, path, "y", "yes"), 2, 3)
    calls = (f"pd.{peer}({str(path)!r}, **{options})", f"read_table({str(path)!r})")
    return [
        label,
        *(f"{seconds:.3f}" for seconds in (theirs, ours)),
        f"{ours / theirs:.2f}",
        f"{cohort:.3f}",
        *(f"{peak_memory(SETUP, call):.0f}" for call in calls),
    ]


def main(n_rows: int) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for shape in ((400, 30), (n_rows // 10, 30), (n_rows, 30), (300, 5000)):
            patients(*shape).to_csv(path, index=False)
            rows.append(compare("{:,} x {:,}".format(*shape), path))
        table, label = patients(n_rows // 10), f"{n_rows // 10:,} x 30"
        table.to_csv(path, index=False, sep=";", decimal=",")
        rows.append(compare(f"{label}, decimal commas", path, sep=";", decimal=","))
        table.to_csv(path, index=False, quoting=2)
        rows.append(compare(f"{label}, text in quotes", path))
        path.write_text(table.to_csv(index=False) + "\n\n")
        rows.append(compare(f"{label}, blank rows", path))
        chinese = table.assign(name=names(len(table)), x0=table["x0"].map(GRADES))
        chinese.to_csv(path, index=False, encoding="gbk")
        rows.append(compare(f"{label}, GBK with names", path, encoding="gbk"))
        path = path.with_suffix(".xlsx")
        patients(n_rows // 50).to_excel(path, index=False)
        rows.append(compare(f"{n_rows // 50:,} x 30, xlsx", path, "read_excel", engine="calamine"))
    header = ["Table", "pandas, s", "read_table, s", "Ratio", "Ready to model, s"]
    print_table([*header, "pandas, MB", "read_table, MB"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
