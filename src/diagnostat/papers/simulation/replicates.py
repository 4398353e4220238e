"""Run the replicates, saving each as it finishes so that an interrupted run can resume."""

import json
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import delayed

import diagnostat
from diagnostat.errors import DataError
from diagnostat.papers.pairs import FOLDS, Scored, fit_models, scores
from diagnostat.papers.settings import PaperSettings
from diagnostat.papers.simulation.designs import DESIGNS, SIZES
from diagnostat.runtime.cluster import run_tasks
from diagnostat.runtime.output import require_writable_folder
from diagnostat.runtime.threads import single_threaded_blas

TEST_ROWS = 2000
TRUTH = "true_model"
Columns = dict[str, list[str | float]]  # a table with a row per model and weighting


class Replicate(NamedTuple):
    seed: int
    design: int
    n: int
    number: int

    def file(self, folder: Path) -> Path:
        return folder / f"seed{self.seed}_design{self.design}_n{self.n}_{self.number:03}.json"


def run_replicate(replicate: Replicate) -> Columns:
    """Train on nine tenths of n rows, as one of the paper's ten folds does; test on new rows."""
    design, rng = DESIGNS[replicate.design], np.random.default_rng(replicate)
    with single_threaded_blas():
        X, y = design.draw(replicate.n - replicate.n // FOLDS, rng)
        X_test, y_test = design.draw(TEST_ROWS, rng)
        active = design.coef != 0
        truth = Scored(TRUTH, "", np.nan, X @ design.coef, X_test @ design.coef, active)
        try:
            models = [truth, *fit_models(X, y, X_test, design.groups, int(rng.integers(2**31)))]
        except DataError as error:  # leaving the replicate out would flatter the model that failed
            raise DataError(
                "A fit failed in {run}, so try another `seed`: {why}",
                run=str(replicate),
                why=error.message,
            ) from None
    rows = [scores(each, y, y_test) | _selection(each.selected, active) for each in models]
    return {name: [row[name] for row in rows] for name in rows[0]}


def _selection(selected: np.ndarray, active: np.ndarray) -> dict[str, float]:
    return {
        "true_selected": int(np.sum(selected & active)),
        "false_selected": int(np.sum(selected & ~active)),
        "selection_accuracy": 100 * np.mean(selected == active),
    }


def run_replicates(count: int, settings: PaperSettings) -> pd.DataFrame:
    """A row per replicate, model and weighting. Saved replicates are not run again."""
    folder, report = settings.resume_in, settings.progress
    wanted = [
        Replicate(settings.seed, design, n, number)
        for number, design, n in product(range(1, count + 1), DESIGNS, SIZES)
    ]
    done: dict[Replicate, Columns] = {}
    if folder is not None:
        require_writable_folder(folder)
        folder = folder / diagnostat.__version__  # another version's solver may answer differently
        done = {each: saved for each in wanted if (saved := _load(each.file(folder)))}
    missing = [each for each in wanted if each not in done]
    report(len(done), len(wanted))
    tasks = [delayed(run_replicate)(each) for each in missing]
    results = run_tasks(tasks, settings.n_jobs, processes=True)
    for replicate, columns in zip(missing, results, strict=True):
        if folder is not None:
            folder.mkdir(parents=True, exist_ok=True)
            replicate.file(folder).write_text(json.dumps(columns))
        done[replicate] = columns
        report(len(done), len(wanted))
    return _stack({each: done[each] for each in wanted})


def _load(path: Path) -> Columns | None:
    """None if the file is absent, or a power cut left it incomplete."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def _stack(results: dict[Replicate, Columns]) -> pd.DataFrame:
    tables = list(results.values())
    keys = pd.DataFrame(list(results)).drop(columns="seed").rename(columns={"number": "replicate"})
    keys = keys.loc[keys.index.repeat([len(table["model"]) for table in tables])]
    columns = {name: [cell for table in tables for cell in table[name]] for name in tables[0]}
    return keys.reset_index(drop=True).assign(**columns)
