"""The measures of docs/methods/outcomes.md, by scikit-learn and by counting every pair."""

import numpy as np
from audit.ward import CLASSES, HORIZON
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score

_TIE = 1e-12  # a points score's risk can be its threshold, but for the last binary digit


class Ranked(float):
    """A share of pairs. Two risks that were both written as 1 may have been in either order."""

    unknown = 0.0


def logarithm(values, scale):
    """`scale` is `log_outcome` in results.json."""
    return np.log(np.maximum(np.asarray(values, float), scale["floor"]) + scale["shift"])


def on_log_scale(truth, values, scale):
    seen, predicted = logarithm(truth["outcome"], scale), logarithm(values, scale)
    found = measure("gaussian", truth.assign(outcome=seen), predicted)
    intercept = found["calibration_intercept"]
    return {"log_r2": found["r2"], "log_rmse": found["rmse"], "calibration_intercept": intercept}


def measure(family, truth, values, folds=0, threshold=None, prevalence=None):
    """Rows are predictions, and `truth` has their patients. Pairs are counted within `folds`."""
    outcome, folds = truth["outcome"].to_numpy(), np.broadcast_to(folds, len(truth))
    if family == "gaussian":
        errors = outcome.astype(float) - values
        return {
            "r2": r2_score(outcome.astype(float), values),
            "rmse": np.sqrt(np.mean(errors**2)),
            "mae": np.mean(np.abs(errors)),
            "calibration_intercept": errors.mean(),
        }
    if family in CLASSES:
        return _of_classes(family, outcome[:, None] == np.array(CLASSES[family]), values, folds)
    event = outcome == "yes"
    if family == "cox":
        time = truth["months"].to_numpy(float)
        spared = outcome == "other"  # by another death, after which the event never comes
        later = (time[:, None] < time) | ((time[:, None] == time) & ~event) | spared
        case, weight = event & (time <= HORIZON), censoring_weights(time, event | spared)
        found = _of_risks(case, values, weight, folds, threshold)
        expected = values.mean()
        return found | {
            "c_index": _concordance(values, event[:, None] & later, folds),
            "observed_expected": np.average(case, weights=weight) / expected,
        }
    share = event.mean()
    wanted = prevalence or share
    weight = np.where(event, wanted / share, (1 - wanted) / (1 - share))
    losses = -np.log(np.where(event, values, 1 - values).clip(1e-300))
    found = _of_risks(event, values, weight, folds, threshold)
    found["observed_expected"] = wanted / np.average(values, weights=weight)
    if losses.max() < 20:  # beyond that, a written risk has lost its log odds to rounding
        found["log_loss"] = np.average(losses, weights=weight)
    return found


def calibration_slope(event, risks):
    fit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    return fit.fit(logit(risks).clip(-11.5, 11.5)[:, None], event).coef_.item()


def censoring_weights(time, event):
    """One over the chance of being followed to the event or the horizon; 0 if lost before."""
    followed = np.ones(len(time))
    for moment in np.unique(time[~event & (time < HORIZON)]):
        lost = np.sum(~event & (time == moment))
        followed[time > moment] *= 1 - lost / (lost + np.sum(time > moment))
    return (event | (time >= HORIZON)) / followed


def baseline_hazard(truth, hazards):
    """Efron's cumulative baseline at the horizon. It is 1 if `hazards` already fit the patients."""
    time, event, total = truth["months"].to_numpy(), (truth["outcome"] == "yes").to_numpy(), 0.0
    for moment in np.unique(time[event & (time <= HORIZON)]):
        tied = hazards[event & (time == moment)]
        gone = np.arange(len(tied)) / len(tied) * tied.sum()
        total += np.sum(1 / (hazards[time >= moment].sum() - gone))
    return total


def subdistribution_baseline(truth, hazards, efron):
    """As `baseline_hazard`. After a competing event, one is at risk while one would be followed."""
    time, status, total = truth["months"].to_numpy(), truth["outcome"].to_numpy(), 0.0
    followed = np.ones(len(time))
    for moment in np.unique(time[status == "no"]):
        followed[time > moment] *= 1 - np.mean(
            ((status == "no") & (time == moment))[time >= moment]
        )
    for moment in np.unique(time[(status == "yes") & (time <= HORIZON)]):
        tied = hazards[(status == "yes") & (time == moment)]
        staying = (status == "other") * followed[time == moment][0] / followed
        gone = efron * np.arange(len(tied)) / len(tied) * tied.sum()
        total += np.sum(1 / (np.where(time >= moment, 1, staying) @ hazards - gone))
    return total


def _concordance(values, pairs, folds):
    """`pairs[i, j]` is the weight of the claim that row i should rank above row j."""
    pairs = pairs * (folds[:, None] == folds)
    found = Ranked(np.sum(pairs * (np.sign(values[:, None] - values) + 1) / 2) / pairs.sum())
    found.unknown = np.sum(pairs * np.outer(values == 1, values == 1)) / 2 / pairs.sum()
    return found


def auc(case, values, folds=0, weight=1.0):
    folds = np.broadcast_to(folds, len(case))
    return _concordance(values, np.outer(case * weight, ~case * weight), folds)


def _of_risks(case, risks, weight, folds, threshold):
    found = {
        "auc": auc(case, risks, folds, weight),
        "brier": np.average((case - risks) ** 2, weights=weight),
    }
    if threshold is not None:
        called = risks >= threshold - _TIE
        gains = called * np.where(case, 1, -threshold / (1 - threshold))
        found |= {
            "sensitivity": np.average(called[case], weights=weight[case]),
            "specificity": np.average(~called[~case], weights=weight[~case]),
            "accuracy": np.average(called == case, weights=weight),
            "net_benefit": np.average(gains, weights=weight),
        }
    return found


def _of_classes(family, truth, chances, folds):
    sides, scores = truth, chances
    if family == "ordinal":  # each grade or higher
        sides, scores = (np.cumsum(each[:, :0:-1], axis=1) for each in (truth, chances))
    aucs = [auc(side > 0, s, folds) for side, s in zip(sides.T, scores.T, strict=True)]
    found = {
        "auc": np.mean(aucs),
        "log_loss": -np.log(chances[truth].clip(np.finfo(float).eps)).mean(),
        "brier": np.sum((chances - truth) ** 2, axis=1).mean(),
    }
    if np.diff(np.sort(chances))[:, -1].min() > _TIE:  # or else no class is the likeliest
        found["accuracy"] = truth[np.arange(len(truth)), chances.argmax(axis=1)].mean()
    return found


def assert_figures(reported, recomputed, what):
    """Ranks get more room, since writing a risk can tie two that differed in the last digit."""
    for key, value in recomputed.items():
        stated, room = reported[key]["estimate"], 1e-3 if key in ("auc", "c_index") else 1e-6
        room += getattr(value, "unknown", 0.0)
        assert stated is not None and abs(stated - value) <= room * max(1, abs(value)), (
            f"{what}: {key} is given as {stated}, but is {value}"
        )
