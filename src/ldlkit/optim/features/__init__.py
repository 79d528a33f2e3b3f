"""The forms in which solvers see X: scaled, rotated, or reduced to its moments."""
