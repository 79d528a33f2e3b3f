"""How far off a model is on new rows, learned from its errors on rows that it had not seen."""
