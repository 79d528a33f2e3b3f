"""Made-up reviews, in which a few words decide the votes."""

import numpy as np
import pandas as pd
from scipy.special import softmax

LABELS = ["liked", "neither", "disliked"]
FILLER = [a + b + c for a in "bdklmrst" for b in ("a", "ei", "o") for c in ("n", "lt", "ck")]


def reviews(n_rows=300, seed=0, good="superb", bad="awful", space=" ", filler=FILLER):
    """`good` raises "liked", `bad` "disliked", and a higher price "neither"."""
    random = np.random.default_rng(seed)
    mood, price = random.integers(-1, 2, n_rows), random.normal(size=n_rows)
    texts = []
    for each in mood:
        words = [*random.choice(filler, random.integers(4, 9)), *[[], [good], [bad]][each]]
        texts.append(space.join(random.permutation(words)))
    shares = softmax(np.column_stack([1.5 * mood, price / 2, -1.5 * mood]), axis=1)
    return pd.DataFrame(shares, columns=LABELS).assign(review=texts, price=price)
