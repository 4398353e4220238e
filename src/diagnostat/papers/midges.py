"""`reproduce midges`: the two hybrids of logistic regression and the Mahalanobis discriminant."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from diagnostat import DataWarning, HybridClassifier, MahalanobisClassifier
from diagnostat.messages import Note
from diagnostat.papers.result import AFFIRMED, Claim, Reproduction
from diagnostat.papers.settings import PaperSettings

# Grogan and Wirth (1981), in the paper's order, in hundredths of a millimetre.
_ANTENNAE = (114, 118, 120, 126, 130, 128, 124, 136, 138, 138, 138, 140, 148, 154, 156)
_WINGS = (178, 196, 186, 200, 196, 200, 172, 174, 164, 182, 190, 170, 182, 182, 208)
MIDGES = pd.DataFrame(
    {
        "antenna": np.divide(_ANTENNAE, 100),
        "wing": np.divide(_WINGS, 100),
        "species": ["Apf"] * 6 + ["Af"] * 9,
    },
    index=pd.RangeIndex(1, 16, name="row"),
)
_PUBLISHED = (
    0.7465, 0.8332, 0.7365, 0.7660, 0.6884, 0.7515, 0.5332, 0.3558,
    0.2361, 0.4076, 0.4955, 0.2605, 0.2585, 0.1882, 0.3915,
)  # fmt: skip
_MISPRINT_ROW, _AS_MEANT = 4, 0.7760
_CUTOFF, _DISTANCES = 0.198107, {"Apf": 1.2393, "Af": 1.1345}
_SOFT_LABELS = (0.3, 0.8)  # for Af and Apf; not stated, but they give the paper's probabilities
_CLOSE = 0.005
_LOGISTIC_FIRST, _DISCRIMINANT_FIRST = Note("logistic first"), Note("discriminant first")
_NONE = Note("none")
_TITLES = {
    _NONE: _NONE,
    "row": Note("Row"),
    "antenna": Note("Antenna"),
    "wing": Note("Wing"),
    "species": Note("Species"),
    "paper": Note("The paper's"),
    "ours": Note("Ours"),
    "margin": Note("Distance from 0.5"),
    "decided_by": Note("Decided by"),
    "predicted": Note("Predicted"),
    "disagree": Note("They disagree"),
    "discriminant": Note("Discriminant"),
    "model": Note("Model"),
    "wrong_rows": Note("Wrong rows"),
    "error": Note("Error rate"),
    "leave_one_out_error": Note("Leave-one-out"),
}


def run(settings: PaperSettings) -> Reproduction:
    X, y = MIDGES[["antenna", "wing"]], MIDGES["species"]
    as_paper = partial(HybridClassifier, covariance="per_class", soft_labels=_SOFT_LABELS)
    models = {
        _LOGISTIC_FIRST: as_paper("logistic", cutoff="mean"),
        _DISCRIMINANT_FIRST: as_paper("discriminant"),
        Note("logistic alone"): as_paper("logistic", cutoff=0),
        Note("discriminant alone"): MahalanobisClassifier("per_class"),
        Note("logistic first, our defaults"): HybridClassifier("logistic"),
        Note("discriminant first, our defaults"): HybridClassifier("discriminant"),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # the species are separable
        fits = {name: clone(model).fit(X, y) for name, model in models.items()}
        errors = pd.DataFrame(
            {
                "model": name,
                "wrong_rows": _rows(fit.predict(X) != y),
                "error": _class_averaged(fit.predict(X) != y),
                "leave_one_out_error": _class_averaged(
                    cross_val_predict(models[name], X, y, cv=LeaveOneOut()) != y
                ),
            }
            for name, fit in fits.items()
        )
    decisions = fits[_LOGISTIC_FIRST].decisions(X)
    midges = MIDGES.assign(
        paper=_PUBLISHED,
        ours=decisions["logistic_probability"],
        **{name: decisions[name] for name in ("margin", "decided_by", "predicted", "disagree")},
    )
    return Reproduction(
        title=Note("Hybrids of logistic regression and the discriminant: the midges"),
        protocol=Note(
            "The 15 midges of Grogan and Wirth (1981). The paper's probabilities come from "
            "least squares on the logits of soft labels (Apf 0.8, Af 0.3), and its error "
            "rates are averaged over the two classes; we inferred both from its figures. It "
            "altered the data without saying how, and we use them unaltered."
        ),
        claims=tuple(_claims(midges, fits, errors.set_index("model"))),
        titles=_TITLES | {name: name for name in models},
        tables={"midges": midges.reset_index(), "errors": errors},
        captions={
            "midges": Note("Logistic first, with the logistic probability of Apf"),
            "errors": Note("Errors in percent, averaged over the two classes"),
        },
    )


def _rows(chosen: pd.Series) -> str:
    return " ".join(map(str, chosen.index[chosen])) or _NONE


def _class_averaged(wrong: pd.Series) -> float:
    return 100 * wrong.groupby(MIDGES["species"]).mean().mean()


def _claims(
    midges: pd.DataFrame, fits: dict[Note, BaseEstimator], errors: pd.DataFrame
) -> Iterator[Claim]:
    meant = midges["paper"].mask(midges.index == _MISPRINT_ROW, _AS_MEANT)
    gap = (midges["ours"] - meant).abs().max()
    yield Claim(
        Note("The 15 logistic probabilities"),
        Note(
            "as listed, reading row {row}'s 0.7660 as {meant:.4f}",
            row=_MISPRINT_ROW,
            meant=_AS_MEANT,
        ),
        Note("all within {gap:.4f}", gap=gap),
        bool(gap <= _CLOSE),
    )
    mean, median = midges["margin"].mean(), midges["margin"].median()
    yield Claim(
        Note("The cut-off is the median margin"),
        str(_CUTOFF),
        Note("the median is {median:.4f}; the mean is {mean:.4f}", median=median, mean=mean),
        abs(median - _CUTOFF) <= _CLOSE,
    )
    handed_on = midges["decided_by"] == "discriminant"
    yield Claim(
        Note("Midges below that cut-off go to the discriminant"),
        "6",
        Note("{count}: rows {rows}", count=handed_on.sum(), rows=_rows(handed_on)),
        handed_on.sum() == 6,
    )
    flagged = _rows(midges["disagree"])
    yield Claim(
        Note("Logistic first flags one midge"),
        Note("row {row}", row=7),
        Note("row {row}", row=flagged),
        flagged == "7",
    )
    medians = dict(
        zip(fits[_DISCRIMINANT_FIRST].classes_, fits[_DISCRIMINANT_FIRST].cutoffs_, strict=True)
    )
    yield Claim(
        Note("The median distances to the centroids"),
        ", ".join(f"{name} {value}" for name, value in _DISTANCES.items()),
        ", ".join(f"{name} {medians[name]:.4f}" for name in _DISTANCES),
        np.allclose([medians[name] for name in _DISTANCES], [*_DISTANCES.values()], atol=_CLOSE),
    )
    error = errors["error"]
    for name, paper in ((_LOGISTIC_FIRST, 5.56), (_DISCRIMINANT_FIRST, 13.89)):
        yield Claim(
            Note("The error of {model}", model=name),
            f"{paper}%",
            Note(
                "{error:.2f}%; wrong rows: {rows}",
                error=error[name],
                rows=_rows(fits[name].predict(MIDGES[["antenna", "wing"]]) != MIDGES["species"]),
            ),
            round(error[name], 2) == paper,
        )
    yield Claim(
        Note("Logistic first errs less than discriminant first"),
        AFFIRMED,
        Note(
            "{one:.2f}% against {other:.2f}%; the discriminant alone has {alone:.2f}%",
            one=error[_LOGISTIC_FIRST],
            other=error[_DISCRIMINANT_FIRST],
            alone=error["discriminant alone"],
        ),
        error[_LOGISTIC_FIRST] < error[_DISCRIMINANT_FIRST],
    )
    yield Claim(
        Note("The remaining error comes from the altered data"),
        AFFIRMED,
        Note("the alteration is not described"),
        None,
    )
