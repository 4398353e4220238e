"""How often a study's 95% intervals hold the truth, how wide they are, and what they find.

    python benchmarks/intervals.py GROUP... [--rows 200 400] [--studies 40] [--store FOLDER]

tables_for_intervals.py has the groups of tables. With `--store`, predictions are kept, and a change
to the intervals needs no new fits. Each figure is a percentage, with its Monte Carlo error.
"""

import argparse
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
from studies_for_intervals import Study, studies
from tables_for_intervals import CASES

from diagnostat.runtime.threads import single_threaded_blas
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.measures import differences, estimates
from diagnostat.validation.predictions import Predictions

SHOWN = ("brier", "calibration_slope", "observed_expected", "sensitivity", "specificity")


class FixedFactor(Predictions):
    """The yardstick for widths, which multiplies every variance by 1 + K / (K - 1)."""

    @classmethod
    def of(cls, predictions: Predictions) -> "FixedFactor":
        return cls(*(getattr(predictions, each.name) for each in fields(predictions)))

    def variance(self, influence, at_threshold=False, instability=None):
        plain = super().variance(influence, False, 0.0)
        added = plain * (1 + 1 / self.folds.max()) if self.cross_validated else 0.0
        return added + super().variance(influence, at_threshold, 0.0)


def intervals_of(study: Study, kind=lambda predictions: predictions) -> dict[str, Estimate]:
    family, own, rival = study.family, study.procedure.predictions, study.rival.predictions
    key, measured = family.headline, family.measures(own)
    found = estimates(kind(own), measured)
    found |= {"headline": found[key], "loss": found[family.loss_name]}
    for name, repeats in (("gain", len(rival.scores)), ("gain, one repeat", 1)):
        ours, theirs = own.first_repeats(repeats), rival.first_repeats(repeats)
        pair = ({key: family.measures(each)[key]} for each in (ours, theirs))
        found[name] = differences(kind(ours), *pair, ours.instability_beside(theirs))[key]
    for name in ("subgroup", "new_cohort"):
        part = getattr(study, name).predictions
        found[name] = estimates(kind(part), {key: family.measures(part)[key]})[key]
    return found


def truths_of(study: Study) -> dict[str, float]:
    key, own = study.family.headline, study.procedure.truth
    return {
        "headline": own[key],
        "loss": own[study.family.loss_name],
        **{name: own[name] for name in SHOWN if name in own},
        **dict.fromkeys(("gain", "gain, one repeat"), own[key] - study.rival.truth[key]),
        "subgroup": study.subgroup.truth[key],
        "new_cohort": own[key],
    }


def judged(study: Study) -> Iterator[dict]:
    """An interval of no width, as when no fold kept a predictor, is left out of the coverage."""
    found, fixed = intervals_of(study), intervals_of(study, FixedFactor.of)
    for name, truth in truths_of(study).items():
        each, wide = found[name], fixed[name]
        row = {"measure": name}
        if each.upper > each.lower and np.isfinite(truth):
            row["covered"] = each.lower <= truth <= each.upper
            row["narrower"] = 1 - (each.upper - each.lower) / (wide.upper - wide.lower)
        if name == "headline" or name.startswith("gain"):
            nothing = study.family.chance if name == "headline" else 0.0
            row["found"], row["found by the fixed factor"] = (
                each.lower > nothing,
                wide.lower > nothing,
            )
        yield row


def with_error(values: pd.Series) -> str:
    values = 100 * values.dropna().astype(float)
    return f"{values.mean():.1f} ± {values.sem():.1f}" if len(values) else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="+", choices=CASES)
    parser.add_argument("--rows", type=int, nargs="+", default=[200, 400, 1000, 5000])
    parser.add_argument("--studies", type=int, default=40)
    parser.add_argument("--store", type=Path)
    asked = parser.parse_args()
    table = pd.DataFrame(
        {"table": name, "rows": n_rows, **row}
        for group in asked.groups
        for name in CASES[group]
        for n_rows in asked.rows
        for each in studies(group, name, n_rows, asked.studies, asked.store)
        for row in judged(each)
    )
    for figure in ("covered", "narrower", "found", "found by the fixed factor"):
        for by in ("rows", "table"):
            known = table.dropna(subset=figure)
            cells = known.groupby(["measure", by], sort=False)[figure].agg(with_error)
            print(figure.capitalize(), cells.unstack().fillna("").to_string(), "", sep="\n")


if __name__ == "__main__":
    with single_threaded_blas():
        main()
