import re

import numpy as np

from ldlkit._support.types import Array

_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?")


def rating_of_labels(labels: list[str]) -> Array:
    """The ordered labels' own numbers, if each holds one and they go one way; or else 1 to m.

    >>> rating_of_labels(["q2_0", "q2_5", "q2_10"]), rating_of_labels(["1", "0", "-1.5"])
    (array([ 0.,  5., 10.]), array([ 1. ,  0. , -1.5]))
    >>> rating_of_labels(["0-9", "10-19", "20-29"]), rating_of_labels(["low", "mid", "high"])
    (array([1., 2., 3.]), array([1., 2., 3.]))
    """
    found = [_NUMBER.findall(label) for label in labels]
    if len({len(each) for each in found}) == 1:
        numbers = np.array(found, float)
        numbers = numbers[:, np.ptp(numbers, axis=0) > 0]  # without a question's own number
        if numbers.shape[1] == 1 and abs(np.sign(np.diff(numbers.T)).sum()) == len(labels) - 1:
            return numbers[:, 0]
    return np.arange(1.0, len(labels) + 1)
