"""Naming the features that surely have an effect, and the labels that they move."""
