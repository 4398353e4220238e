import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit
from studies import study, ward

from diagnostat import DataError


def log_odds(model, table, name):
    return logit(model.predict_proba(table, name)[:, 1])


def test_contributions_add_up_for_every_equation(full_study):
    model, table = full_study.model, ward(9)
    assert {"combination", "group_mcp+group_bridge", "smoteenn_lasso"} < set(
        full_study.final.equations
    )
    for name in full_study.final.equations:
        assert_allclose(
            model.explain(table, name).log_odds, log_odds(model, table, name), atol=1e-10, rtol=0
        )
    with pytest.raises(DataError, match=f"no exact contributions.*`model` {model.readable}"):
        model.explain(table, "discriminant")


@pytest.mark.parametrize("name", ["logistic", "additive", "combination"])
def test_odds_ratios_are_ratios_of_predicted_odds(full_study, name):
    ratios = full_study.odds_ratios(name)
    assert ratios["selected"].between(0, 1).all() and ratios["curved"].any() == (name != "logistic")
    for row in ratios.itertuples():
        cells = np.nan if row.value == "(blank)" else row.value, row.reference
        pair = pd.concat([ward().tail(1).assign(**{row.variable: x}) for x in cells])
        assert np.exp(np.subtract(*log_odds(full_study.model, pair, name))) == pytest.approx(
            row.odds_ratio
        )
        if not np.isnan(row.per_unit):
            assert row.per_unit ** (row.value - row.reference) == pytest.approx(row.odds_ratio)


def test_selection_and_importance_tell_signal_from_noise():
    result = study(ward(6, 500), models="scad", bootstraps=12, importance=True, folds=2, repeats=1)
    assert (
        result.stability.n_refits == 12
        and result.selection["scad"]["age"] == 1 > result.selection["scad"]["noise"]
    )
    assert result.importance.shares.idxmax() == "age"
    trees = study(ward(6, 500), models="forest", importance=True, folds=2, repeats=1)
    assert trees.importance is None  # which would be of some equation, and not of the forest
    rises = trees.permutation_importance["forest"]
    assert rises.index[:2].tolist() == ["age", "sodium"]
    assert rises.loc["noise", "upper"] < rises.loc["age", "lower"]


def test_importance_sees_a_u_shaped_effect():
    result = study(ward(8, 800, signal=2.0), models=["additive"], importance=True)
    assert result.final.readable == "additive"
    assert result.importance.shares["sodium"] > 0.15 * result.importance.total


def test_flipped_labels_and_wild_values_are_flagged_and_kept():
    table = ward(7, 600, signal=3.0)
    flipped = np.arange(10, 600, 20)
    table.loc[flipped, "ill"] = table["ill"][flipped].map({"yes": "no", "no": "yes"})
    table.loc[1, "noise"] = 40.0
    result = study(table, models=["additive"], accept="noise")
    flags = result.flagged_rows.set_index("row")
    doubted = flags.index[flags["label_doubted"] == 1]
    assert np.isin(doubted, flipped + 1).mean() > 0.4  # by chance, 0.05
    assert "most in noise" in flags.loc[2, "reason"] and flags["rank"].is_monotonic_increasing
    assert result.rows == 600 and flags.loc[2, "patient_id"] == table["patient_id"][1]


def test_a_flagged_row_has_the_number_that_a_spreadsheet_and_our_errors_show(tmp_path):
    table, path = ward(), tmp_path / "ward.csv"
    table.loc[99, "noise"] = 40.0
    path.write_text("Ward 7\n\n\n" + table.to_csv(index=False), newline="")
    with pytest.raises(DataError, match="row 104"):
        study(path)
    assert study(path, accept="noise").flagged_rows.set_index("row").loc[100, "file_row"] == 104
