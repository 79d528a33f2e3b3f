"""Fitting on some rows and scoring on the others: what a check, `evaluate` and `compare` share."""
