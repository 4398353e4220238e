"""Numbers that stand side by side are of the same patients, so their differences add up."""

import re
from itertools import permutations

import numpy as np
from audit.checks.figures import held_out_figures
from audit.measures import assert_figures
from audit.reading import numbers, shows

_DIFFERENCE = re.compile("^Difference$|^差值$| less |之差")  # a column's heading


def _is_a_difference(gap, pairs):
    return any(
        abs(one.value - two.value - gap.value) <= one.slack + two.slack + gap.slack + 1e-9
        for one, two in pairs
    )


def stated_differences_are_of_the_stated_figures(run):
    results, key = run.results, run.headline
    models, procedure = results["models"], results["procedure"]
    plain = next(
        models[name] for name in ("logistic", "linear", "cox", "fine_gray") if name in models
    )
    whole = procedure["held_out"]
    gains = [("the procedure", procedure["versus_logistic"], whole, plain["held_out"])]
    for name, each in models.items():
        same_folds = (
            "held_out" if each.get("repeats") == procedure.get("repeats") else "first_repeat"
        )
        gains.append((name, each["versus_recommended"], each["held_out"], procedure[same_folds]))
        gains.append((name, each["versus_logistic"], each["held_out"], plain[same_folds]))
    if added := results["added_value"]:
        gains.append(("the added value", added, whole, added["base"]))
    for name, gain, own, other in gains:
        assert_figures(
            gain, {key: own[key]["estimate"] - other[key]["estimate"]}, f"gain of {name}"
        )


def printed_differences_are_of_the_printed_figures(run):
    """A table's difference is between two cells of its row, or from another row of one column."""
    for table in run.report.tables:
        if table.header[0] in ("Variable", "变量"):  # a number's effects are differences too
            continue
        firsts = [[next(iter(numbers(cell)), None) for cell in row] for row in table.rows]
        for k in range(1, len(table.header)):
            if not _DIFFERENCE.search(table.header[k]):
                continue
            for cells, row in zip(table.rows, firsts, strict=True):
                beside = [each for each in row[1:k] if each]
                if not (row[k] and beside):
                    continue
                below = [(row[k - 1], each[k - 1]) for each in firsts if each[k - 1] and row[k - 1]]
                pairs = [*permutations(beside, 2), *below]
                assert _is_a_difference(row[k], pairs), f"{cells} under {table.header}"


def the_verdicts_differences_are_of_its_figures(run):
    key, verdict = run.headline, run.report.part("verdict")
    gains = [each["gains"]["recommended"] for each in run.results["compared"]]
    figures = [each for each in numbers(verdict) if each.slack < 0.001]
    for gain in filter(None, [*gains, run.results["added_value"]]):
        for gap in [each for each in figures if each.shows(gain[key]["estimate"])][:1]:
            others = [each for each in figures if each is not gap]
            assert _is_a_difference(gap, permutations(others, 2)), f"{gap.value} in: {verdict}"


def an_existing_score_meets_the_model_on_its_own_patients(run):
    if "compare" not in run.keywords:
        return
    (stated,), key = run.results["compared"], run.headline
    known = run.truth["rival"].notna().to_numpy()
    truth = run.truth[known & run.development]
    assert stated["rows"] == len(truth), "the score is judged on other patients"
    own = stated["held_out"][key]["estimate"]
    if run.family in ("binomial", "cox"):
        ranks = truth["rival"].rank(pct=True).to_numpy() * 0.9
        sites = truth["site"].to_numpy() if "site" in truth else 0
        ranked = run.measure(truth, ranks, sites)[key]
        assert_figures(stated["held_out"], {key: max(ranked, 1 - ranked)}, "the existing score")
    # Held out, a straight line keeps most of its squared correlation.
    least = 0.5
    if run.family == "gaussian":
        least = np.corrcoef(truth["rival"], run.as_modelled(truth["outcome"]))[0, 1] ** 2 - 0.2
    assert own > least, f"the score is read the wrong way round: {key} is {own}"
    ours = held_out_figures(run, "recommended", known[run.held_out["row"] - 1])[key]
    assert_figures(stated["gains"]["recommended"], {key: ours - own}, "the gain over the score")
    assert shows(run.report.part("results"), own), "the score is not shown"


def in_a_cohort_too_the_score_meets_the_model_on_its_own_patients(run):
    if "compare" not in run.keywords:
        return
    for name, (file, truth, rows) in run.cohorts.items():
        (stated,), key = run.results["compared_in_cohorts"][name], run.headline
        rows = rows & truth["rival"].notna().to_numpy()
        values = run.values(run.predict(file) if file else run.predicted)[rows]
        ours = run.measure(truth[rows], values)[key]
        assert stated["rows"] == rows.sum(), f"in {name} the score is judged on other patients"
        assert_figures(stated, {"model_auc": ours}, name)
        theirs = stated["auc"]["estimate"]
        if run.family != "gaussian" and theirs < 0.5:  # it ran backwards in a small cohort
            assert stated["gain"]["estimate"] is None, f"{name} has a gain over a reversed score"
        else:
            assert_figures(stated, {"gain": stated["model_auc"]["estimate"] - theirs}, name)


CHECKS = [
    stated_differences_are_of_the_stated_figures,
    printed_differences_are_of_the_printed_figures,
    the_verdicts_differences_are_of_its_figures,
    an_existing_score_meets_the_model_on_its_own_patients,
    in_a_cohort_too_the_score_meets_the_model_on_its_own_patients,
]
