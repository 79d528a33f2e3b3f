"""Predicting rows that are later than all training rows."""
