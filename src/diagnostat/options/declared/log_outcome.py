"""The option that fixes the scale of a numeric outcome."""

from diagnostat.messages import Note
from diagnostat.options import kinds
from diagnostat.options.option import Option, Topic

# fmt: off
_RULES = {
    "auto": Note("If it is skewed, and that fits better"), "always": Note("Always"),
    "never": Note("Never"),
}

OPTIONS = (
    Option("log_outcome", "study", Topic.MODEL, kinds.one_of(Note("rule"), _RULES),
           Note("Model the logarithm of a numeric outcome"),
           Note("Predictions are then typical values. For means, as in a budget, choose never."),
           default="auto", needs="logarithm"),
)
