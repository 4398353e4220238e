"""The titles of a model's facts. Imports nothing numerical, so the app's pages read it too."""

from diagnostat.messages import Note

FACTS = {
    "updated": Note("Updating"),
    "model": Note("Model"),
    "outcome": Note("Outcome"),
    "competing": Note("Competing event"),
    "horizon": Note("Risk by"),
    "threshold": Note("Threshold"),
    "conversions": Note("Converted"),
}
