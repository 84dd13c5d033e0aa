"""Strong published link predictors, for researchers to compare with."""
