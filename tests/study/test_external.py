import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score
from studies import study, ward

from diagnostat import DataError, predict_table, validate_model

SEVEN = ["age", "sex", "edema", "bilirubin", "albumin", "platelets", "prothrombin"]


def plain_logistic(table, predictors):
    return study(table, outcome="cirrhosis", predictors=predictors, models=["logistic"]).model


def test_auc_and_the_paired_test_match_proc(cirrhosis, reference):
    known, table = reference("inference"), cirrhosis.dropna(subset=SEVEN)
    rival = plain_logistic(table, ["albumin", "prothrombin"]).predict_proba(table, "logistic")[:, 1]
    result = validate_model(
        plain_logistic(table, SEVEN), table.assign(rival=rival), model="logistic", compare="rival"
    )
    found = result.performance["auc"]
    assert_allclose(
        [found.estimate, found.lower, found.upper],
        [known["apparent_auc"], *known["delong_ci"]],
        atol=1e-8,
    )
    assert_allclose(
        [result.comparisons[0].auc.estimate, result.comparisons[0].gain.p_value],
        list(known["versus_albumin_prothrombin"].values()),
        atol=1e-8,
    )


def test_calibration_matches_rms(cirrhosis, reference):
    table = cirrhosis.dropna(subset=SEVEN)
    model = plain_logistic(table[::2], SEVEN)
    found = validate_model(model, table[1::2], model="logistic").performance
    auc, *expected = reference("inference")["odd_rows_fit_even_rows_test"].values()
    keys = ("brier", "calibration_slope", "calibration_intercept")
    assert_allclose([found[key].estimate for key in keys], expected, atol=1e-6)
    # rms's AUC is half a pair higher than the exact one, as if it had counted one pair as tied.
    events, risks = table["cirrhosis"][1::2] == "yes", model.predict_proba(table[1::2], "logistic")
    assert found["auc"].estimate == pytest.approx(roc_auc_score(events, risks[:, 1]), abs=1e-12)
    assert (auc - found["auc"].estimate) * events.sum() * (~events).sum() == pytest.approx(
        0.5, abs=1e-5
    )


def test_repeated_visits_add_no_certainty():
    model, new = study(ward()).model, ward(1)
    once, thrice = (
        validate_model(model, table) for table in (new, new.loc[np.arange(160).repeat(3)])
    )
    assert thrice.performance["auc"].variance == pytest.approx(
        once.performance["auc"].variance, rel=0.03
    )


def test_a_column_that_came_blank_is_named():
    model, new = study(ward()).model, ward(1)
    for run in (validate_model, predict_table):
        assert not run(model, new, model="logistic").notes
        (note,) = run(model, new.assign(sodium=np.nan), model="logistic").notes
        assert "Most rows have no value for 'sodium'" in note


def test_wrong_units_and_wrong_labels_are_named():
    model = study(ward()).model
    with pytest.raises(DataError, match=r"'sodium'.*another unit"):
        validate_model(model, ward(1).assign(sodium=0.14))
    with pytest.raises(DataError, match=r"'ill'.*'maybe'"):
        validate_model(model, ward(1).replace({"ill": {"no": "maybe"}}))
    with pytest.raises(DataError, match="does not vary"):
        validate_model(model, ward(1).assign(ill="no"))
