"""A saved model at work: predicting for new patients, and being validated or updated on them."""
