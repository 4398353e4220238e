"""What stands for new patients is worked out without them, and the default follows the data."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import entropy
from studies import noise, study, ward

from diagnostat import update_model

NUMBER = {"outcome": "y", "event": None, "family": "gaussian", "folds": 2, "repeats": 1}


def with_effects(seed, n_rows, effects):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n_rows, len(effects)))).add_prefix("x")
    return table.assign(y=table @ effects + rng.normal(size=n_rows))


def test_an_update_is_judged_by_fits_that_did_not_see_the_patient():
    saved, new = study(ward(), models=["logistic"]).model, ward(1, 120, signal=0.6)
    update = update_model(saved, new, method="intercept")
    before, ill = logit(saved.predict_proba(new)[:, 1]), (new["ill"] == "yes").to_numpy()
    for folds, scores in zip(update.predictions.folds, update.predictions.scores, strict=True):
        for fold in np.unique(folds):
            shift = np.mean((scores - before)[folds == fold])
            others = folds != fold
            # The likeliest intercept makes the expected events of its own rows the observed ones.
            assert expit(before[others] + shift).sum() == pytest.approx(ill[others].sum(), abs=0.01)


@pytest.mark.parametrize(("n_effects", "sizes"), [(40, [20]), (3, range(3, 9))])
def test_the_short_equation_is_recommended_and_a_better_full_one_is_named(n_effects, sizes):
    effects = (np.arange(40) < n_effects) * 2 / n_effects**0.5
    result = study(with_effects(0, 240, effects), models=None, **NUMBER)
    assert result.recommended == "short" and len(result.equation.used) in sizes
    assert ("full" in result.better_than_recommended) == (n_effects > 20)
    new, best = with_effects(1, 2000, effects), "full" if n_effects > 20 else "short"
    assert np.mean((result.model.predict(new, best) - new["y"]) ** 2) < 1.5  # noise alone gives 1


@pytest.mark.parametrize("model", ["full", "short"])
def test_prediction_intervals_from_a_wide_table_cover_new_patients(model):
    """They come from inner errors. With 60 columns for 100 patients, a fit's own are far less."""
    effects, covered = np.full(60, 0.25), []
    new = with_effects(99, 1000, effects)
    for seed in range(4):
        saved = study(with_effects(seed, 100, effects), models=[model], **NUMBER).model
        errors, ends = new["y"] - saved.predict(new, model), saved.cutoffs[model]
        covered.append(errors.between(ends["lower"], ends["upper"]).mean())
    assert 0.83 < np.mean(covered) < 0.97  # of 90%; a hundred errors set each to about 3 points


def test_recalibration_cannot_make_noise_look_better_than_no_model():
    """Scored on the rows that fitted it, a recalibration could never lose to the prevalence."""
    excess = []
    for seed in range(6):
        result = study(noise(seed, 60, 20, 4), models=["smoteenn_logistic"], folds=2, repeats=1)
        excess.append(result.final.inner_losses["smoteenn_logistic"] - entropy([20, 40]))
    assert np.mean(excess) > 0
