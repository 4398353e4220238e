"""The name of each measure of performance, and the form in which it is printed."""

from typing import Literal, NamedTuple

from diagnostat.messages import Note

# Three decimals; two decimals; a percentage; a ratio; three significant digits of the user's unit.
Form = Literal["decimal", "coarse", "percent", "ratio", "unit"]


class Shown(NamedTuple):
    title: str
    form: Form = "decimal"
    landmark: float = 0.0  # a verdict turns on which side of it a limit lies


MEASURES = {
    "auc": Shown(Note("AUC"), landmark=0.5),
    "c_index": Shown(Note("C-index"), landmark=0.5),
    "r2": Shown(Note("R²")),
    "rmse": Shown(Note("Root mean squared error"), "unit"),
    "log_r2": Shown(Note("R² on the log scale")),
    "log_rmse": Shown(Note("Root mean squared error on the log scale")),
    "mae": Shown(Note("Mean absolute error"), "unit"),
    "interval_coverage": Shown(Note("Coverage of 90% prediction intervals"), "percent"),
    "calibration_slope": Shown(Note("Calibration slope"), "coarse", landmark=1.0),
    "calibration_intercept": Shown(Note("Calibration intercept"), "coarse"),
    "observed_expected": Shown(Note("Observed/expected"), "ratio"),
    "brier": Shown(Note("Brier score")),
    "log_loss": Shown(Note("Log loss")),
    "partial_log_loss": Shown(Note("Partial log loss")),
    "sensitivity": Shown(Note("Sensitivity"), "percent"),
    "specificity": Shown(Note("Specificity"), "percent"),
    "ppv": Shown(Note("Positive predictive value"), "percent"),
    "npv": Shown(Note("Negative predictive value"), "percent"),
    "accuracy": Shown(Note("Accuracy"), "percent"),
    "positive_likelihood_ratio": Shown(Note("Positive likelihood ratio"), "ratio"),
    "negative_likelihood_ratio": Shown(Note("Negative likelihood ratio"), "ratio"),
    "youden": Shown(Note("Youden index")),
    "net_benefit": Shown(Note("Net benefit")),
    "nri": Shown(Note("Net reclassification improvement")),
    "continuous_nri": Shown(Note("Continuous net reclassification improvement")),
    "idi": Shown(Note("Integrated discrimination improvement")),
}
