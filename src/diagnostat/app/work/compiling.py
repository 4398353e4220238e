"""Fill Numba's cache while the user is still choosing a file, by analysing made-up patients."""

import os
from multiprocessing.connection import Connection


def main(connection: Connection) -> None:
    if hasattr(os, "nice"):
        os.nice(19)
    import numpy as np
    import pandas as pd

    import diagnostat

    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(90, 3)), columns=["a", "b", "c"])
    table["grade"] = rng.choice(["low", "mid", "high"], len(table))  # a group of several terms
    table["ill"] = (table["a"] + rng.logistic(size=len(table)) > 0).astype(int)
    models = ["lasso", "group_mcp", "group_bridge", "composite_mcp", "forest"]
    diagnostat.run_study(
        table, "ill", models=models, folds=2, repeats=1, bootstraps=0, importance=False, n_jobs=1
    )
    diagnostat.relative_importance(table, "ill", n_jobs=1)
    diagnostat.SMOTEENN(random_state=0).fit_resample(table[["a", "b"]], table["a"] > 0.5)
