"""The study is run again: from its plan, with its rows reordered, or with held-out rows changed."""

import numpy as np
import pandas as pd
from audit.case import read_csv, read_json
from audit.commands import diagnostat
from audit.ward import PRIVATE_TEXT

# Risks are shown to 0.1 of a point, and limits to two digits. These allow a last digit or so.
_MATERIAL_RISK, _MATERIAL_SHARE_OF_WIDTH = 0.005, 0.01
_LIGHT = {"bootstraps": 0, "importance": False, "compare": None, "subgroup": None}


def the_plan_repeats_the_study(run):
    plan, out = run.out / "study.toml", run.folder / "repeated"
    diagnostat("study", plan=plan, out=out, jobs=1)
    for name in ("results.json", "held_out.csv", "model.zip"):
        assert (out / name).read_bytes() == (run.out / name).read_bytes(), f"{name} differs"


def _rerun(run, cells, name, **changes):
    """A holdout becomes a column, so that the same patients are held out whatever is changed."""
    changes = _LIGHT | changes
    cells = cells.drop(columns="rival", errors="ignore")
    if "holdout" in run.keywords:
        cells["part"] = pd.Series(np.where(run.cohorts["validation"][2], "held", "own"))
        cohorts = [*run.keywords.get("validate_on", ()), run.named("{part}=held")]
        # Unlike a holdout, a cohort is asked about an amount far beyond the training set's.
        accepted = [run.named("{part}=held: accept {outcome}")] * (run.family == "gaussian")
        answers = [*run.keywords.get("for_cohort", ()), *accepted] or None
        changes |= {"holdout": None, "validate_on": cohorts, "for_cohort": answers}
    run.again(run.ward.write(cells, run.folder / name), run.folder / name, **changes)
    return run.folder / name


def _changed(run, cells, rows, lesion):
    """Other plausible values and more blanks, so that medians, ranges and knots would all move."""
    cells, rows = cells.copy(), np.flatnonzero(rows)
    cells.loc[rows, "age"] = (0.8 * cells.loc[rows, "age"].astype(float)).round(1) + 17
    cells.loc[rows, "albumin"] = (run.truth.loc[rows, "albumin"] + 2).round(1)
    cells.loc[rows[::5], "albumin"] = np.nan
    cells.loc[rows[::3], "lesion"] = lesion
    cells.loc[rows, "outcome"] = np.roll(cells.loc[rows, "outcome"], 1)
    return cells


def row_order_does_not_matter(run):
    out = _rerun(run, run.cells.sample(frac=1, random_state=0), "reordered")
    after, final = read_json(out / "results.json"), run.results["recommended"]
    assert after["recommended"] == final, f"{final} becomes {after['recommended']}"
    old, new = run.values(run.predicted), run.values(run.predict(folder=out))
    unit = 1
    if run.family == "gaussian":
        old, new, seen = map(run.as_modelled, (old, new, run.truth["outcome"]))
        unit = np.nanstd(seen)
    gap = np.nanmax(np.abs(old - new)) / unit
    assert gap <= _MATERIAL_RISK, f"the predictions of {final} move by {gap:.3f}"
    effects = (each["models"][final].get("odds_ratios", ()) for each in (run.results, after))
    scale = np.array if run.family == "gaussian" and not run.log else np.log
    for one, two in zip(*effects, strict=True):
        if one["lower"] is not None:
            first, second = (scale([each["lower"], each["upper"]]) for each in (one, two))
            room = _MATERIAL_SHARE_OF_WIDTH * np.ptp(first) + 1e-9
            assert np.abs(first - second).max() <= room, f"an interval moves: {one} to {two}"


def a_cohort_is_unseen_by_the_model(run):
    if not (apart := run.truth["outcome"].notna().to_numpy() & ~run.development).any():
        return
    out = _rerun(run, _changed(run, run.cells, apart, "sunken"), "cohort changed")
    old, new = run.values(run.predicted), run.values(run.predict(folder=out))
    assert np.allclose(old, new, rtol=1e-6, equal_nan=True), "the cohort's values change the model"


def a_fold_is_unseen_by_its_model(run):
    """The folds are two sites, which no value can move. Half of one site is left as it was.

    A category's levels, and which is the reference, are by design those of the whole development
    cohort, so that every fold fits the same terms. The changes keep them.
    """
    cells, sites = run.cells, {"split_by": run.ward.names["site"], "folds": None, "repeats": None}
    before = run.out
    if "site" not in cells:
        cells = cells.assign(site=np.where(pd.factorize(cells["record"])[0] % 2, "north", "south"))
        before = _rerun(run, cells, "by site", **sites)
    north = (cells["site"] == "north").to_numpy() & run.development
    changed = north & (np.cumsum(north) % 2 == 0)
    changed &= (cells["lesion"] != PRIVATE_TEXT).to_numpy()
    commonest = run.truth["lesion"][run.development].mode()[0]
    after = _rerun(run, _changed(run, cells, changed, commonest), "fold changed", **sites)
    old, new = (read_csv(out / "held_out.csv").set_index("row") for out in (before, after))
    assert not old.equals(new), "the audit changed no patient"
    kept = np.flatnonzero(north & ~changed) + 1
    for column in old.select_dtypes(float):
        is_same = np.allclose(old.loc[kept, column], new.loc[kept, column], rtol=1e-6)
        assert is_same, f"{column} saw its held-out fold"
