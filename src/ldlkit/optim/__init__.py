"""What is minimised, what minimises it, and X in the forms that solvers see."""
