"""Benchmark sets by name, MATLAB files, and generated data."""

from ldlkit.datasets.benchmarks import load, locate
from ldlkit.datasets.dataset import Dataset
from ldlkit.datasets.generators import PlantedVotes, make_distributions, make_ratings, make_votes
from ldlkit.datasets.matlab import load_mat
from ldlkit.datasets.sources import BENCHMARKS
from ldlkit.simplex import spread

__all__ = [
    "BENCHMARKS",
    "Dataset",
    "PlantedVotes",
    "load",
    "load_mat",
    "locate",
    "make_distributions",
    "make_ratings",
    "make_votes",
    "spread",
]
