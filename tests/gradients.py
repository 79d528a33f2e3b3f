import numpy as np
from numpy.testing import assert_allclose


def assert_gradient(function, point, step=1e-6):
    """`function(point)` gives a value and a gradient, which must match finite differences."""
    expected = np.empty(point.shape)
    for index in np.ndindex(point.shape):
        nudge = np.zeros(point.shape)
        nudge[index] = step
        expected[index] = (function(point + nudge)[0] - function(point - nudge)[0]) / (2 * step)
    assert np.abs(expected).max() > 0.01
    assert_allclose(function(point)[1], expected, atol=1e-6, rtol=1e-6)
