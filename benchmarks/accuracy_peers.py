"""The peers of the accuracy benchmark. Each predicts for `test`, from imputed dummies.

EBM is interpret-core's. FasterRisk 0.1.10 needs `tostring` changed to `tobytes` under NumPy 2.
"""

import numpy as np
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def ridge(X, y, test):
    tuned = LogisticRegressionCV(Cs=np.logspace(-4, 2, 13), scoring="neg_log_loss", max_iter=1000)
    risks = make_pipeline(StandardScaler(), tuned).fit(X, y).predict_proba(test)
    return risks[:, 1] if risks.shape[1] == 2 else risks


def lasso(X, y, test):
    options = {"l1_ratios": [1], "solver": "liblinear", "intercept_scaling": 10, "random_state": 0}
    tuned = LogisticRegressionCV(Cs=np.logspace(-2, 0.5, 8), scoring="neg_log_loss", **options)
    return make_pipeline(StandardScaler(), tuned).fit(X, y).predict_proba(test)[:, 1]


def linear_ridge(X, y, test):
    return make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 4, 29))).fit(X, y).predict(test)


def catboost(X, y, test):
    from catboost import CatBoostClassifier

    quiet = {"thread_count": 1, "verbose": False, "allow_writing_files": False}
    share = min(2 / X.shape[1] ** 0.5, 1.0)
    model = CatBoostClassifier(iterations=200, depth=4, rsm=share, border_count=128, **quiet)
    return model.fit(X, y).predict_proba(test)[:, 1]


def ebm(X, y, test):
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(interactions=0, n_jobs=1)
    return model.fit(X, y).predict_proba(test)[:, 1]


def fasterrisk(X, y, test):
    """Seven items, cut at deciles."""
    from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer

    cuts = [
        (j, cut)
        for j, column in enumerate(X.T)
        for cut in np.unique(np.quantile(column, np.arange(1, 10) / 10, method="lower"))
        if cut < column.max()
    ]
    items, new = (np.array([each[:, j] <= cut for j, cut in cuts], float).T for each in (X, test))
    search = RiskScoreOptimizer(items, 2.0 * y - 1, k=min(7, len(cuts) - 1))
    search.optimize()
    return RiskScoreClassifier(*search.get_models(0)).predict_prob(new)


def _survival(y):
    from sksurv.util import Surv

    return Surv.from_arrays(y[:, 1] == 1, y[:, 0])


def _tuned_coxnet(X, y, test, l1_ratio, alphas=None):
    """Tuned for concordance in five folds."""
    from sksurv.linear_model import CoxnetSurvivalAnalysis
    from sksurv.metrics import concordance_index_censored

    scaler = StandardScaler().fit(X)
    X, test = scaler.transform(X), scaler.transform(test)
    options = {"l1_ratio": l1_ratio, "n_alphas": 20, "alpha_min_ratio": 0.02}
    whole = CoxnetSurvivalAnalysis(alphas=alphas, **options).fit(X, _survival(y))
    totals = np.zeros(len(whole.alphas_))
    for train, held in KFold(5, shuffle=True, random_state=0).split(X):
        path = CoxnetSurvivalAnalysis(alphas=whole.alphas_, **options)
        path.fit(X[train], _survival(y[train]))
        for k in range(len(totals)):
            index = X[held] @ path.coef_[:, min(k, path.coef_.shape[1] - 1)]
            totals[k] += concordance_index_censored(y[held, 1] == 1, y[held, 0], index)[0]
    return test @ whole.coef_[:, totals.argmax()]


def cox_ridge(X, y, test):
    return _tuned_coxnet(X, y, test, 1e-6, np.logspace(1, -2.5, 15))


def cox_lasso(X, y, test):
    return _tuned_coxnet(X, y, test, 1.0)


def survival_forest(X, y, test):
    from sksurv.ensemble import RandomSurvivalForest

    forest = RandomSurvivalForest(100, min_samples_leaf=10, random_state=0, low_memory=True)
    return forest.fit(X, _survival(y)).predict(test)


PEERS = {
    "binomial": (ridge, catboost, ebm, fasterrisk),
    "wide": (lasso,),
    "gaussian": (linear_ridge,),
    "cox": (cox_ridge, cox_lasso, survival_forest),
    "multinomial": (ridge,),
    "ordinal": (ridge,),
}
SLOW = ("ebm", "fasterrisk")  # seconds a fit, so they get one repeat and no very wide table
