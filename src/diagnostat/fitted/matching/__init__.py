"""Match another hospital's columns and labels to a model's."""
