"""The default models: a hierarchical additive equation, its short form, and a points score."""
