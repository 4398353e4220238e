"""Reading a clean table, against pandas.read_csv and pandas.read_excel.

Run: python benchmarks/reading.py [rows, 1,000,000 by default]
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, best_time, peak_memory, print_table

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


def written(shape, suffix=".csv", change=None, ending="", **options) -> Path:
    """A table in the working folder."""
    path, table = Path(f"table{suffix}").absolute(), patients(*shape)
    if suffix == ".xlsx":
        table.to_excel(path, index=False)
        return path
    encoding = options.pop("encoding", "utf-8")
    text = (change(table) if change else table).to_csv(index=False, **options)
    path.write_bytes((text + ending).encode(encoding))
    return path


def in_chinese(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(name=names(len(table)), x0=table["x0"].map(GRADES))


def files(n_rows: int) -> Iterator[tuple[str, Callable[[], Path], dict[str, str]]]:
    """Each file's label, how to write it, and what pandas must be told to read it."""
    for shape in ((400, 30), (n_rows // 10, 30), (n_rows, 30), (300, 5000)):
        yield "{:,} x {:,}".format(*shape), partial(written, shape), {}
    label, write = f"{n_rows // 10:,} x 30", partial(written, (n_rows // 10, 30))
    commas, gbk = {"sep": ";", "decimal": ","}, {"encoding": "gbk"}
    yield f"{label}, decimal commas", partial(write, **commas), commas
    yield f"{label}, text in quotes", partial(write, quoting=2), {}
    yield f"{label}, blank rows", partial(write, ending="\n\n"), {}
    yield f"{label}, GBK with names", partial(write, change=in_chinese, **gbk), gbk
    workbook = partial(written, (n_rows // 50, 30), ".xlsx")
    yield f"{n_rows // 50:,} x 30, xlsx", workbook, {"peer": "read_excel", "engine": "calamine"}


CASES = [
    Case(label, lambda write=write: partial(read_table, write()))
    for label, write, _ in files(50_000)
]


def main(n_rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        rows = [compare(label, write(), **options) for label, write, options in files(n_rows)]
    header = ["Table", "pandas, s", "read_table, s", "Ratio", "Ready to model, s"]
    print_table([*header, "pandas, MB", "read_table, MB"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
