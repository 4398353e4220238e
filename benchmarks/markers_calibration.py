"""How often `markers` errs where the truth is known. Run: python benchmarks/markers_calibration.py

Seeded. An argument scales the number of simulated studies.
"""

import sys

import numpy as np
import pandas as pd
from harness import print_table
from scipy.special import ndtr

from diagnostat import markers
from diagnostat.biomarkers.agreement import accuracy_of
from diagnostat.validation.predictions import Predictions
from diagnostat.validation.survival import curves_test

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
MARKERS = 25  # of pure noise, in each simulated cohort
SURVIVAL = {
    "150 patients": {},
    "A fifth blank": {"blanks": 0.2},
    "About 20 events": {"rate": 0.12},
    "Competing events, a fifth blank": {"rivals": 0.4, "blanks": 0.2},
    "Two alike rows a patient": {"rows": 2},
}


def noise_and_survival(rng, blanks=0.0, rate=0.7, rivals=0.0, rows=1):
    patients = np.repeat(np.arange(150 // rows), rows)
    n, frailty = len(patients), rng.gamma(2, 0.5, 150)[patients] if rows > 1 else 1.0
    ends = np.array([rng.uniform(0.2, 2.5, n), *rng.exponential(size=(2, n))])
    ends[1:] /= np.outer([rate, rivals or 1e-9], frailty)
    values = np.exp(rng.normal(size=(150, MARKERS))[patients] + rng.normal(0, 0.3, (n, MARKERS)))
    table = pd.DataFrame(values).add_prefix("m").mask(rng.random(values.shape) < blanks)
    table = table.assign(years=ends.min(axis=0), status=ends.argmin(axis=0), patient=patients)
    options = {"competing": 2} if rivals else {}
    options |= {"patient_id": "patient", "accept": list(table), "repeats": 1}
    return markers(table, "status", 1, time="years", horizon=1, **options).singles


def searched_cutoffs(name, design):
    rng, count = np.random.default_rng(len(name)), round(40 * SCALE)
    found = [each for _ in range(count) for each in noise_and_survival(rng, **design)]
    ratios = [each.held_out_split.ratio for each in found]
    errors = (
        [each.split.p_value < 0.05 for each in found],
        [curves_test(list(each.split.members)) < 0.05 for each in found],
        [each.lower > 1 or each.upper < 1 for each in ratios],
        [each.p_value < 0.05 for each in found],
    )
    return [name, f"{len(found):,}", *(f"{np.mean(each):.1%}" for each in errors)]


def real_effect(rng, n, count, cuts=None):
    """Each marker is a noisy copy of the risk; `cuts` makes grades of them."""
    risk = rng.normal(size=n)
    values = (risk[:, None] + rng.normal(size=(n, count))) / np.sqrt(2)
    ends = np.array([rng.uniform(0.2, 2.5, n), rng.exponential(np.exp(-0.5 * risk))])
    table = pd.DataFrame(values if cuts is None else np.digitize(values, cuts)).add_prefix("m")
    return table.assign(years=ends.min(axis=0), status=ends.argmin(axis=0))


def hazard_ratios(name, cuts):
    """The truth is the ratio that the chosen cut-off has among 100,000 new patients."""
    rng, rows = np.random.default_rng(len(name)), []
    grid = np.linspace(-1.5, 1.5, 7) if cuts is None else np.arange(len(cuts)) + 0.5

    def judged(table, **options):
        options |= {"accept": list(table), "time": "years", "horizon": 1}
        return markers(table, "status", 1, **options).singles

    everyone = real_effect(rng, 100_000, 1, cuts)
    splits = [judged(everyone, cutoffs=f"m0>{cut}", folds=2)[0].split for cut in grid]
    truths = np.log([each.ratio.estimate for each in splits])
    for _ in range(round(40 * SCALE)):
        for each in judged(real_effect(rng, 300, 5, cuts)):
            truth = np.exp(np.interp(each.cutoff, grid, truths) * (1 if each.rule.higher else -1))
            ratios = each.split.ratio, each.held_out_split.ratio
            logs = np.log([truth, *(ratio.estimate for ratio in ratios)])
            rows.append([*logs, *(ratio.lower < truth < ratio.upper for ratio in ratios)])
    means = np.mean(rows, axis=0)
    return [name, *(f"{x:.2f}" for x in np.exp(means[:3])), *(f"{x:.1%}" for x in means[3:])]


def youden_cutoffs(shift):
    """The markers are normal, so any cut-off's true sensitivity and specificity are known."""
    rng, ill, rows = np.random.default_rng(round(10 * shift)), np.arange(150) % 3 == 0, []
    for _ in range(round(20 * SCALE)):
        table = pd.DataFrame(rng.normal(size=(150, MARKERS)) + shift * ill[:, None])
        table = table.add_prefix("m").assign(ill=ill * 1)
        for each in markers(table, "ill", accept=list(table)).singles:
            sign = 1 if each.rule.higher else -1
            found, cleared = ndtr(sign * (shift - each.cutoff)), ndtr(sign * each.cutoff)
            truths = {"youden": found + cleared - 1, "sensitivity": found}
            own, held_out = each.apparent.measures, each.held_out.measures
            covered = [held_out[key].lower < x < held_out[key].upper for key, x in truths.items()]
            rows.append(
                [truths["youden"], own["youden"].estimate, held_out["youden"].estimate, *covered]
            )
    means = np.mean(rows, axis=0)
    return [str(shift), *(f"{x:.3f}" for x in means[:3]), *(f"{x:.1%}" for x in means[3:])]


def combinations(shifts):
    """The markers are independent and normal, so any linear score's true AUC is known."""
    rng, ill, rows = np.random.default_rng(len(shifts)), np.arange(150) % 3 == 0, []
    for _ in range(round(200 * SCALE)):
        table = pd.DataFrame(rng.normal(size=(150, len(shifts))) + np.outer(ill, shifts))
        table = table.add_prefix("m").assign(ill=ill * 1)
        result = markers(table, "ill", combine=True, repeats=1, accept=list(table))
        coef = np.array([result.combination.terms[name].estimate for name in table.columns[:-1]])
        truth = ndtr(coef @ shifts / np.linalg.norm(coef) / np.sqrt(2))
        apparent, held_out = result.combined.auc, result.combined.held_out_auc
        pair = result.pairs_of(combined=True).set_index("second").loc["m0"]
        covered = held_out.lower < truth < held_out.upper
        wins = pair["p_value"] < 0.05 and pair["difference"] > 0
        rows.append(
            [truth, apparent.estimate, held_out.estimate, covered, wins, pair["p_added"] < 0.05]
        )
    means = np.mean(rows, axis=0)
    return [str(shifts), *(f"{x:.3f}" for x in means[:3]), *(f"{x:.1%}" for x in means[3:])]


def kappas(n, right):
    rng, covered, symmetric = np.random.default_rng(n), [], []
    positive = 0.3 * right + 0.7 * (1 - right)
    truth = 1 - (1 - right) / (0.3 * (1 - positive) + 0.7 * positive)
    for _ in range(round(1000 * SCALE)):
        ill = rng.random(n) < 0.3
        called = ill == (rng.random(n) < right)
        frame = Predictions.of_one_fit(ill * 1.0, np.zeros(n), {})
        kappa = accuracy_of(frame, called[None]).measures["kappa"]
        covered.append(kappa.lower <= truth <= kappa.upper)
        symmetric.append(abs(kappa.estimate - truth) <= 1.96 * kappa.variance**0.5)
    return [str(n), f"{truth:.2f}", f"{np.mean(covered):.1%}", f"{np.mean(symmetric):.1%}"]


if __name__ == "__main__":
    header = ["No effect", "Markers", "Our P", "Plain P", "Held-out ratio", "AUC's P"]
    print_table(header, [searched_cutoffs(*each) for each in SURVIVAL.items()])
    header = ["Marker", "True HR", "Apparent", "Held out", "Apparent covers", "Held out covers"]
    print_table(
        header, [hazard_ratios("A number", None), hazard_ratios("Three grades", [-0.5, 0.5])]
    )
    header = ["Shift", "True Youden", "Apparent", "Held out", "Covered", "Sensitivity covered"]
    print_table(header, list(map(youden_cutoffs, (0, 0.5, 1.2))))
    header = ["Shifts", "True AUC", "Apparent", "Held out", "Covered", "Beats m0", "Adds to m0"]
    designs = ([0, 0, 0, 0], [1, 0, 0, 0], [1, 0.7, 0.7, 0])
    print_table(header, list(map(combinations, designs)))
    header = ["Patients", "Kappa", "Covered", "By a symmetric interval"]
    print_table(header, [kappas(*each) for each in ((50, 0.75), (50, 0.96), (200, 0.9))])
