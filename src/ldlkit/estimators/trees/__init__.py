"""Sums of randomised trees."""
