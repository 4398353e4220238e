"""A risk-factor paper's figures are statsmodels' for the true patients, and are those printed."""

import re

import numpy as np
import pandas as pd
import statsmodels.api as sm
from audit.case import read_csv
from audit.reading import shows
from audit.ward import CLASSES
from scipy.stats import norm
from statsmodels.miscmodels.ordinal_model import OrderedModel


def _is_comparable(run):
    """statsmodels has no weighted Cox or Fine-Gray fit, and would impute other values."""
    has_blanks = run.patients[[run.exposure, *run.confounders[-1]]].isna().any(axis=None)
    weighted_cox = run.family == "cox" and "weights" in run.keywords
    return not (has_blanks or run.ward.competes or weighted_cox)


def _fit(run, rows, terms, confounders):
    """The coefficients of `terms` and their standard errors, with a column for each diagnosis."""
    others = rows[confounders].replace({"yes": 1, "no": 0}).astype(float)
    X = np.column_stack([terms, others.loc[:, others.nunique() > 1]]).astype(float)
    scale, count = X.std(axis=0), np.shape(terms)[1]
    copies = np.repeat(np.arange(len(rows)), rows.get("weight", 1))
    X, rows = ((X - X.mean(axis=0)) / scale)[copies], rows.iloc[copies]
    y, with_ones = rows["outcome"].to_numpy(), sm.add_constant(X, prepend=False)
    if run.family == "gaussian":
        fit = sm.OLS(y.astype(float), with_ones).fit()
    elif run.family == "binomial":
        fit = sm.Logit(y == "yes", with_ones).fit(disp=0)
    elif run.family == "cox":
        design = {"entry": rows.get("entered"), "strata": rows.get("site"), "ties": "efron"}
        fit = sm.PHReg(rows["months"], X, (y == "yes") * 1, **design).fit()
    else:
        labels = CLASSES[run.family]
        if run.family == "ordinal":
            model = OrderedModel(pd.Index(labels).get_indexer(y), X, distr="logit")
        else:
            listed = read_csv(run.out / "exposure.csv")["class"].unique()
            order = pd.Index([*(set(labels) - set(listed)), *listed])
            model = sm.MNLogit(order.get_indexer(y), with_ones)
        fit = model.fit(method="newton", disp=0)
    return [
        np.asarray(each)[:count].reshape(count, -1) / scale[:count, None]
        for each in (fit.params, fit.bse)
    ]


def _terms(run, rows, table):
    """The exposure as the table's first lines have it: a number, or a category's levels."""
    values = rows[run.exposure]
    if run.case["exposure"] == "levels":
        levels = [re.search("flat|raised|sunken", each)[0] for each in table["comparison"].unique()]
        return np.column_stack([values == level for level in levels])
    values = values.to_numpy(float)[:, None]
    return np.log(values) if run.case["exposure"] == "logarithm" else values


def _assert_fitted(run, lines, fit, what):
    stated = lines.pivot(index="comparison", columns="class") if "class" in lines else lines
    if "class" in lines:
        stated = stated.loc[lines["comparison"].unique()]
    is_plain = run.case["patients"] == "single" and "weights" not in run.keywords
    for name, expected in zip(("coef", "se")[: 1 + is_plain], fit, strict=False):
        found = stated[name][lines["class"].unique()] if "class" in lines else stated[[name]]
        assert np.allclose(found, expected, 2e-4, 1e-7), f"{what}: {found} against {expected}"


def _groups(run):
    values, count = run.patients[run.exposure].to_numpy(float), run.keywords.get("quantiles", 4)
    cuts = np.quantile(values, np.arange(1, count) / count)
    return np.searchsorted(cuts, values)


def each_model_is_that_of_the_true_patients(run):
    table, rows = read_csv(run.out / "exposure.csv"), run.patients
    assert list(table["model"].unique()) == list(range(1, len(run.confounders) + 1))
    if not _is_comparable(run):
        return
    for (number, lines), confounders in zip(table.groupby("model"), run.confounders, strict=True):
        is_group = lines["comparison"].str.match(r"[QT]\d")
        fit = _fit(run, rows, _terms(run, rows, lines), confounders)
        _assert_fitted(run, lines[~is_group], fit, f"Model {number}")
        if run.case["exposure"] == "levels" or "weights" in run.keywords:
            continue
        groups = _groups(run)
        fit = _fit(run, rows, np.eye(groups.max() + 1)[groups, 1:], confounders)
        _assert_fitted(run, lines[is_group], fit, f"the groups of Model {number}")
        if run.family in ("binomial", "cox", "ordinal") and run.case["patients"] == "single":
            medians = rows[[run.exposure]].groupby(groups).transform("median")
            coef, se = _fit(run, rows, _terms(run, medians, lines), confounders)
            assert np.allclose(lines["p_trend"], 2 * norm.sf(abs(coef / se)), 2e-3), "P for trend"


def _subgroups(run):
    rows = run.patients
    for name in run.subgroups:
        if name == "smoker":
            yield from (rows[rows["smoker"] == level] for level in ("no", "yes"))
        elif name == "age":
            yield from (part for _, part in rows.groupby(rows["age"] > rows["age"].median()))
        else:
            yield from (rows[rows["sbp"] < 135], rows[rows["sbp"] >= 135])


def each_subgroup_has_its_own_patients(run):
    if not run.subgroups or ("weights" in run.keywords and "age" in run.subgroups):
        return
    table = read_csv(run.out / "subgroups.csv").groupby(["variable", "level"], sort=False)
    for (name, lines), rows in zip(table, _subgroups(run), strict=True):
        assert set(lines["patients"]) == {len(rows)}, f"{name} has {len(rows)} patients"
        if run.family in ("binomial", "cox"):
            assert set(lines["events"]) == {sum(rows["outcome"] == "yes")}, f"events of {name}"
        if _is_comparable(run):
            fit = _fit(run, rows, _terms(run, rows, lines), run.confounders[-1])
            _assert_fitted(run, lines, fit, name)


def the_report_prints_the_tables_effects(run):
    cells = [cell for table in run.report.tables for row in table.rows for cell in row]
    for name in ["exposure"] + ["subgroups"] * bool(run.subgroups):
        table = read_csv(run.out / f"{name}.csv")
        effect = next(each for each in table if each.endswith("_lower")).removesuffix("_lower")
        ends = table[[effect, f"{effect}_lower", f"{effect}_upper"]].dropna()
        for line in ends[(ends.abs() < 1000).all(axis=1) & (ends.abs() > 0.01).all(axis=1)].values:
            printed = any(all(shows(cell, end, 0) for end in line) for cell in cells)
            assert printed, f"no cell has {line} of {name}.csv"
    assert shows(run.report.part("verdict"), len(run.patients), 0), "the verdict's count of rows"


CHECKS = [
    each_model_is_that_of_the_true_patients,
    each_subgroup_has_its_own_patients,
    the_report_prints_the_tables_effects,
]
