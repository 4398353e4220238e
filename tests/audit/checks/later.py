"""The saved model is validated on a cohort of the study, and updated for new patients."""

import numpy as np
from audit.case import read_json
from audit.checks.figures import cohort_prevalence
from audit.checks.privacy import assert_keeps_secrets
from audit.measures import assert_figures, baseline_hazard, subdistribution_baseline
from audit.ward import CLASSES, is_analysed

_SURE = 1 - 1e-9  # a risk beyond this has lost its hazard to rounding


def validate_gives_a_cohorts_figures(run):
    for name, (file, _, rows) in list(run.cohorts.items())[:1]:
        file, out = (
            file or run.ward.write(run.cells[rows], run.folder / "cohort", "csv"),
            run.folder,
        )
        weighted = {"prevalence": p} if (p := cohort_prevalence(run, name)) else {}
        run.apply("validate", run.out / "model.zip", file, out=out / "validated", **weighted)
        found = read_json(out / "validated" / "validation.json")["performance"]
        for key, stated in run.results["cohorts"][name].items():
            ends = (np.array(list(each.values()), float) for each in (stated, found[key]))
            assert np.allclose(*ends, equal_nan=True), f"{key}: {stated}, but {found[key]}"
        assert_keeps_secrets(out / "validated")


def an_updated_model_fits_the_file_that_updated_it(run):
    ward, out = run.ward, run.folder / "updated"
    rows = is_analysed(ward.truth[ward.part == "later"]).to_numpy()
    truth = ward.truth[ward.part == "later"][rows]
    file = ward.write(ward.cells[ward.part == "later"], run.folder / "later", "csv")
    method = ("intercept", "recalibration")[run.seed % 2]
    run.apply("update", run.out / "model.zip", file, out=out, method=method)
    stated = read_json(out / "update.json")
    before, after = (run.values(run.predict(file, folder))[rows] for folder in (run.out, out))
    assert not np.isnan([before, after]).any(), "predict refuses patients of the same hospital"
    assert_figures(stated["before"], run.measure(truth, before), "before the update")
    found = run.measure(truth, after)
    if run.family == "gaussian":
        gap, room = found["calibration_intercept"], 1e-6
        if run.log and gap < 0:  # a prediction stops at 0, where its fitted logarithm went on
            room += np.mean(after <= run.log["floor"])
        elif run.log:
            room += np.mean(after >= run.log["ceiling"])
    elif run.family in CLASSES:
        seen = truth["outcome"].to_numpy()[:, None] == np.array(CLASSES[run.family])
        gap, room = np.abs((after - seen).mean(0)).max(), 1e-3
        if run.family == "ordinal":  # its likelihood balances the chances above and below a grade
            gap = np.mean((2 * after.cumsum(1) - after - 1)[seen])
    elif run.family == "cox":
        least = -np.log1p(-np.minimum(after, _SURE))
        most = np.where(after > _SURE, 1e9, least)
        ends = [baseline_hazard(truth, each) for each in (most, least)]
        if ward.competes:  # ties are Breslow's unless they are heavy, and Efron's give more
            ends = [subdistribution_baseline(truth, *each) for each in ((most, 0), (least, 1))]
        gap, room = 1 - np.clip(1, *ends), 1e-3
    else:
        gap, room = after.mean() * (found["observed_expected"] - 1), 1e-3
    assert abs(gap) <= room, f"after updating, the mean prediction is off by {gap}"
    assert_keeps_secrets(out)
