"""Times `markers` against pROC, which needs Rscript. Run: python benchmarks/markers.py

pROC gives each marker's AUC, interval and Youden cut-off, one 10-fold cross-validation of that
cut-off, and DeLong's test of each pair. Its time is scaled up from a sample of them.
"""

import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Case, print_table

from diagnostat import markers

SIZES = ((1000, 500, 0), (1000, 500, 0.05), (100_000, 10, 0))
PROC = """
suppressMessages(library(pROC))
d <- read.csv(commandArgs(TRUE)[1]); y <- d$ill; all <- ncol(d) - 1; some <- min(all, 20)
cpu <- function(work) sum(system.time(work)[1:2])
curve <- function(rows, k) roc(y[rows], d[rows, k], levels = 0:1, quiet = TRUE)
best <- function(r) coords(r, "best", ret = c("threshold", "sens", "spec", "ppv", "npv"))
curves <- list(); fold <- sample(nrow(d)) %% 10
own <- cpu(for (k in 1:some) { r <- curves[[k]] <- curve(TRUE, k); ci.auc(r); best(r) })
held <- cpu(for (k in 1:min(some, 5)) for (f in 0:9) best(curve(fold != f, k)))
pairs <- head(combn(some, 2, simplify = FALSE), if (nrow(d) > 5000) 10 else 200)
tests <- cpu(for (p in pairs) roc.test(curves[[p[1]]], curves[[p[2]]], paired = TRUE))
cat(own * all / some, held * all / min(some, 5), tests * choose(all, 2) / length(pairs))
"""


def judging(rows, count, blanks):
    rng = np.random.default_rng(rows)
    ill = rng.random(rows) < 0.3
    values = rng.normal(size=(rows, count)) + np.outer(ill, rng.random(count))
    table = pd.DataFrame(values).add_prefix("m").mask(rng.random(values.shape) < blanks)
    table["ill"] = ill * 1
    return partial(markers, table, "ill", repeats=1)


CASES = [
    Case("{1} on {0:,}, {2:.0%} blank".format(*size), partial(judging, *size), long=size[2] > 0)
    for size in SIZES
]


def compare(rows, count, blanks):
    work = judging(rows, count, blanks)
    start = time.process_time()
    work()
    ours = time.process_time() - start
    with tempfile.TemporaryDirectory() as folder:
        work.args[0].to_csv(path := Path(folder) / "table.csv", index=False)
        (script := Path(folder) / "proc.R").write_text(PROC)
        printed = subprocess.run(["Rscript", script, path], capture_output=True, check=True).stdout
    parts = [float(part) for part in printed.split()]
    cells = [f"{seconds:.2f}" for seconds in (ours, *parts)]
    return [f"{count} on {rows:,}, {blanks:.0%} blank", *cells, f"{sum(parts) / ours:.0f}"]


if __name__ == "__main__":
    header = ["Markers", "Our CPU seconds", "pROC: markers", "held out", "pairs", "pROC / ours"]
    print_table(header, [compare(*size) for size in SIZES])
