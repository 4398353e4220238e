"""`reproduce explanation`: reading a linear and a logistic model's coefficients."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import train_test_split

from diagnostat import DataWarning, regress, relative_importance
from diagnostat.messages import Note
from diagnostat.papers.result import AFFIRMED, Claim, Reproduction
from diagnostat.papers.settings import PaperSettings

_INTERCEPT = 151.346


def run(settings: PaperSettings) -> Reproduction:
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    X, X_test, y, _ = train_test_split(X, y, test_size=0.2, random_state=42)
    high = (y > y.median()).astype(int)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        linear, logistic = (
            regress(X.assign(target=outcome), "target", univariable=False).table
            for outcome in (y, high)
        )
        lmg = relative_importance(X, y, n_jobs=settings.n_jobs).shares
    peer, patient = LinearRegression().fit(X, y), X_test.iloc[0]
    coefficients = pd.DataFrame(
        {
            "ours": linear["coef"],
            "article": np.r_[peer.intercept_, peer.coef_],
            "standardised": linear["standardised"],
            "vif": linear["vif"],
            "lmg": lmg,
            "patient": patient,
            "contribution": linear["coef"] * np.r_[1, patient],
        },
        linear.index,
    )
    # A unit of these columns is 21 standard deviations, which no patient could move by.
    steps = X.std()
    odds_ratios = pd.DataFrame(
        {
            "ours": np.exp(logistic["coef"].iloc[1:] * steps),
            "unpenalised": np.exp(
                _slopes(X, high, C=np.inf, solver="newton-cholesky", tol=1e-10) * steps
            ),
            "article": np.exp(_slopes(X, high) * steps),
        }
    )
    return Reproduction(
        title=Note("Explaining linear and logistic models"),
        protocol=Note(
            "scikit-learn's scaled diabetes data (Efron, Hastie, Johnstone and Tibshirani), "
            "split as in the article. The columns 'article' run its scikit-learn recipe. It "
            "has no logistic example, so ours predicts progression above the training median."
        ),
        claims=(
            *_linear_claims(coefficients, peer.predict(X_test.iloc[:1])[0]),
            *_logistic_claims(odds_ratios, logistic["coef"], patient, steps["bmi"]),
        ),
        titles={
            "term": Note("Term"),
            "ours": Note("Ours"),
            "article": Note("Article"),
            "standardised": Note("Standardised"),
            "patient": Note("Patient"),
            "contribution": Note("Contribution"),
            "unpenalised": Note("Unpenalised"),
        },
        tables={
            name: table.rename_axis("term").reset_index()
            for name, table in {"coefficients": coefficients, "odds_ratios": odds_ratios}.items()
        },
        captions={
            "coefficients": Note("The linear model, and its prediction for the first test row"),
            "odds_ratios": Note(
                "Odds ratios per standard deviation; 'unpenalised' is scikit-learn's"
            ),
        },
    )


def _slopes(X: pd.DataFrame, y: pd.Series, **options: object) -> pd.Series:
    return pd.Series(LogisticRegression(**options).fit(X, y).coef_[0], X.columns)


def _linear_claims(table: pd.DataFrame, prediction: float) -> Iterator[Claim]:
    intercept, slopes = table["ours"].iloc[0], table.iloc[1:]
    yield Claim(
        Note("The intercept"),
        str(_INTERCEPT),
        f"{intercept:.3f}",
        round(intercept, 3) == _INTERCEPT,
    )
    total = table["contribution"].sum()
    yield Claim(
        Note("A prediction is the intercept plus each coefficient times its value"),
        AFFIRMED,
        Note(
            "{total:.3f}, and scikit-learn predicts {prediction:.3f}",
            total=total,
            prediction=prediction,
        ),
        bool(np.isclose(total, prediction)),
    )
    largest, first = slopes["ours"].abs().idxmax(), slopes["lmg"].idxmax()
    yield Claim(
        Note("On scaled inputs, a coefficient's size shows its predictor's importance"),
        AFFIRMED,
        Note(
            "the largest is {name}'s, whose variance inflation is {vif:.0f} and whose share "
            "of R² ranks {rank:.0f} of {count}; {first} ranks first",
            name=largest,
            vif=slopes.loc[largest, "vif"],
            rank=slopes["lmg"].rank(ascending=False)[largest],
            count=len(slopes),
            first=first,
        ),
        largest == first,
    )


def _logistic_claims(
    ratios: pd.DataFrame, coef: pd.Series, patient: pd.Series, step: float
) -> Iterator[Claim]:
    moved = patient.where(patient.index != "bmi", patient["bmi"] + step)
    before, after = (expit(coef @ np.r_[1, row]) for row in (patient, moved))
    odds = after / (1 - after) / (before / (1 - before))
    ours, article = ratios.loc["bmi", ["ours", "article"]]
    yield Claim(
        Note("A step in a predictor multiplies the odds by its odds ratio"),
        AFFIRMED,
        Note(
            "for bmi's {ratio:.2f}, one patient's odds go up {odds:.2f} times, and the risk "
            "{risk:.2f} times",
            ratio=ours,
            odds=odds,
            risk=after / before,
        ),
        bool(np.isclose(odds, ratios.loc["bmi", "unpenalised"])),
    )
    yield Claim(
        Note("exp(LogisticRegression().coef_) gives the odds ratios"),
        AFFIRMED,
        Note(
            "its default ridge penalty shrinks bmi's from {ours:.2f} to {article:.2f}",
            ours=ours,
            article=article,
        ),
        bool(np.allclose(ratios["article"], ratios["ours"], rtol=0.05)),
    )
