"""The report is of the model that was asked for, and agrees with results.json and the patients."""

import re
from itertools import accumulate

import numpy as np
from audit.reading import numbers, shows, words
from audit.ward import is_analysed

from diagnostat.models.registry import title
from diagnostat.text.language import Say


def _names(run, text, model):
    names = [Say(run.keywords.get("lang", "en")).note(title(model))]
    if model == "logistic" and run.family == "ordinal":
        names += ["proportional odds regression", "比例优势"]
    return any("".join(n.casefold().split()) in "".join(text.casefold().split()) for n in names)


def the_final_model_is_the_one_asked_for(run):
    results, asked = run.results, run.keywords.get("models", ())
    final = results["recommended"]
    assert run.saved["recommended"] == final, "model.zip holds another model"
    if len(asked) == 1:
        assert final == asked[0], f"asked for {asked[0]}, given {final}"
        own, whole = (run.values(run.held_out, name) for name in (final, "recommended"))
        assert np.array_equal(own, whole), "the headline is of another model's predictions"
        assert len(results["models"]) > 2, "nothing stands beside the model for comparison"
    elif asked:
        assert final in results["models"], f"{final} was not among the candidates"


def the_final_model_is_named_throughout(run):
    final = run.results["recommended"]
    if not run.results["predicts"]:
        return
    for part in ("verdict", "methods"):
        assert _names(run, run.report.part(part), final), f"the {part} does not name {final}"
    if (path := run.out / "calculator.html").exists():
        page = words(path.read_text(encoding="utf-8"))
        assert _names(run, page, final), f"the calculator does not name {final}"
        stated = run.results["models"][final]["held_out"][run.headline]["estimate"]
        whole = run.results["procedure"]["held_out"][run.headline]["estimate"]
        if run.results["readable"] == final:
            assert shows(page, stated) or shows(page, whole), "the calculator gives no performance"
            assert shows(page, run.results["rows"], 0), "the calculator gives no sample size"


def the_headline_is_the_same_everywhere(run):
    results, key = run.results, run.headline
    stated = {"held out": results["procedure"]["held_out"], **results["cohorts"]}
    places = {"the results": run.report.part("results")}
    if results["predicts"]:
        places |= {"the verdict": run.report.part("verdict"), "the terminal": run.printed}
    cells = [cell for table in run.report.tables for row in table.rows for cell in row]
    for name, figures in stated.items():
        ends = [figures[key][end] for end in ("estimate", "lower", "upper")]
        for place, text in places.items():
            assert shows(text, ends[0]), f"{place} lacks the {key} of {name}, {ends[0]}"
        if None not in ends and ends[1] < ends[2]:
            assert any(all(shows(cell, end) for end in ends) for cell in cells), f"no cell: {ends}"
        if run.family == "binomial":
            legend = " ".join(run.report.figure("roc"))
            assert shows(legend, ends[0]), f"the ROC figure lacks the AUC of {name}: {legend}"


def the_flow_adds_up(run):
    text = " ".join(run.report.figure("flow"))
    sizes = [int(each) for each in re.findall(r"n ?= ?(\d+)", text)]
    expected = [len(run.truth), int((~is_analysed(run.truth)).sum()), int(run.development.sum())]
    cohorts = {name: int(rows.sum()) for name, (_, _, rows) in run.cohorts.items()}
    cohorts.pop(run.named("{year}>=2021"), None)  # it lies within another, and counts there
    expected += cohorts.values()
    expected += [int((~rows).sum()) for file, _, rows in run.cohorts.values() if file]
    assert sorted(sizes) == sorted(expected), f"the flow should count {expected}: {text}"
    if run.family != "gaussian":
        counts = [int(each) for each in re.findall(r"[:：] ?(\d+)", text)]
        for label, count in run.truth["outcome"][run.development].value_counts().items():
            assert count in counts, f"the flow should count {count} of {label}: {text}"


def table_one_describes_what_the_cells_mean(run):
    table = run.report.tables[0]
    everyone = f"n = {run.development.sum()}"
    column = next(k for k, cell in enumerate(table.header) if everyone in cell)
    for name in {"age", "albumin", "creat", "sbp", "ratio"} & {*run.truth}:
        values = run.truth[name][run.development]
        row = next(row for row in table.rows if row[0].startswith(run.ward.printed(name)))
        centre = numbers(row[column])[0]
        assert centre.shows(values.mean()) or centre.shows(values.median()), f"Table 1 has {row}"


def the_score_card_follows_one_rule(run):
    card = run.results["score_card"]
    if not card or "threshold" not in (cutoffs := run.saved["models"]["score"]["cutoffs"]):
        return
    totals = np.array(card["totals"])
    risks = np.array(card["risks"]).reshape(len(totals), -1)[:, 0]
    calls = sum(risks >= cut - 1e-12 for cut in cutoffs.values())
    for group in card["groups"]:
        inside = calls[(group["least"] <= totals) & (totals <= group["most"])]
        assert len(set(inside)) <= 1, f"the band {group['least']}-{group['most']} straddles a cut"
    given = run.values(run.predict(model="score"))
    gaps = np.abs(given[:, None] - risks).min(axis=1)
    assert np.nanmax(gaps) < 1e-9, "predict gives a risk that no total of the card has"


def _cells_of(variable, table):
    """A row that names no variable continues the one above."""
    names = accumulate((row[0] for row in table.rows), lambda above, own: own or above)
    return [c for name, row in zip(names, table.rows, strict=True) if variable in name for c in row]


def the_printed_effect_is_the_saved_models(run):
    """Of one category. Plain regression, which the data did not choose, has its interval too."""
    final, name = run.results["models"][run.results["recommended"]], run.ward.names["smoker"]
    shown = run.ward.printed("smoker")
    for effect in final.get("odds_ratios", ()):
        if effect["variable"] != name or not run.results["predicts"]:
            continue
        value = list(effect.values())[3]  # its key is the family's name for an effect
        cells = [cell for table in run.report.tables for cell in _cells_of(shown, table)]
        found = [each for each in map(numbers, cells) if each and each[0].shows(value)]
        assert found, f"the effect of {name} is {value}, which is not in {cells}"
        if run.case["models"] in ("plain", "specified", "selected"):
            assert any(len(each) == 3 for each in found), f"no interval in {cells}"


def blanks_have_terms_only_on_request(run):
    asked = run.keywords.get("use_blanks", ())
    names = [each["name"] for each in run.saved["variables"]]
    flagged = {names[term[0]] for term in run.saved_terms if term[4]}
    assert flagged <= set(asked), f"{sorted(flagged)} have a term for being blank"


CHECKS = [
    the_final_model_is_the_one_asked_for,
    the_final_model_is_named_throughout,
    the_headline_is_the_same_everywhere,
    the_flow_adds_up,
    table_one_describes_what_the_cells_mean,
    the_score_card_follows_one_rule,
    the_printed_effect_is_the_saved_models,
    blanks_have_terms_only_on_request,
]
