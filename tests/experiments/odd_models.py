"""Estimators as users write them, and as they go wrong. Worker processes import this module."""

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator


class Average(BaseEstimator):
    """Predicts the training mean, after getting up to some mischief."""

    def __init__(self, mischief="", log=None):
        self.mischief = mischief
        self.log = log

    def fit(self, X, D):
        if self.log:  # the first feature numbers the rows
            with Path(self.log).open("a") as file:
                print(os.getpid(), *X[:, 0].astype(int), file=file)
        self.mean_ = D.mean(axis=0)
        match self.mischief:
            case "raise":
                raise RuntimeError("no\nluck")
            case "refuse":
                raise ValueError("not these settings")
            case "exit":
                sys.exit(3)
            case "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            case "hang":
                time.sleep(600)
            case "hang on cue" if Path(f"{self.log}.cue").exists():
                if len(Path(self.log).read_text().splitlines()) == 3:
                    time.sleep(600)
            case "print":
                print("chatter")
            case "nan":
                self.mean_[0] = np.nan
            case "narrow":
                self.mean_ = self.mean_[1:]
            case "random":
                self.mean_ = np.random.dirichlet(10 * self.mean_)  # noqa: NPY002
            case "threads":
                from threadpoolctl import threadpool_info

                assert {pool["num_threads"] for pool in threadpool_info()} == {1}
        return self

    def predict(self, X):
        return np.tile(self.mean_, (len(X), 1))


def logged_fits(log):
    """For each fit so far, its process and its training rows."""
    lines = Path(log).read_text().splitlines() if Path(log).exists() else []
    return [(int(line.split()[0]), set(map(int, line.split()[1:]))) for line in lines]
