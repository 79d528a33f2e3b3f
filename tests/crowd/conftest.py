import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="package")
def crowd():
    """True shares of the ratings 1 to 3, and four votes on each item by twelve raters.

    r0 votes at random, r1 always says 2, and r2 leans toward 3.
    """
    rng = np.random.default_rng(0)
    truth = rng.dirichlet([0.6, 0.4, 0.4], 1200)
    items = np.repeat(np.arange(1200), 4)
    raters = rng.random((1200, 12)).argsort(axis=1)[:, :4].ravel()
    P = truth[items]
    P[raters == 0], P[raters == 1] = 1, [0, 1, 0]
    P[raters == 2] *= [1, 1, 6]
    said = rng.multinomial(1, P / P.sum(axis=1, keepdims=True)).argmax(axis=1) + 1
    return truth, pd.DataFrame({"id": items, "who": [f"r{r}" for r in raters], "said": said})
