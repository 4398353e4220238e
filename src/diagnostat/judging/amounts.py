"""The curves of a numeric outcome's predictions, on the scale that its model was fitted on."""

from diagnostat.families.family import Family
from diagnostat.validation.curves import Curve
from diagnostat.validation.numeric import Residuals, numeric_calibration, residual_summary
from diagnostat.validation.predictions import Predictions


def amount_calibration(family: Family, predictions: Predictions) -> Curve:
    """In the outcome's own units. On a log scale, the groups' means are geometric ones."""
    found = numeric_calibration(family.on_scale(predictions))
    assert found.lower is not None and found.upper is not None
    return Curve(*map(family.response, (found.x, found.y, found.lower, found.upper)))


def amount_residuals(family: Family, predictions: Predictions) -> Residuals:
    return residual_summary(family.on_scale(predictions))
