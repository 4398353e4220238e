"""How predictions did in a cohort, whether they are a study's or a saved model's."""
