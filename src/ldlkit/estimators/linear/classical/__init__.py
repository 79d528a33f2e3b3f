"""Linear models by maximum likelihood, with standard errors."""
