"""The field's test: turn known distributions into yes/no labels, and try to get them back."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ldlkit import metrics
from ldlkit._support.types import Data
from ldlkit.enhancement.base import Enhancer
from ldlkit.enhancement.by_name import as_enhancer, enhance
from ldlkit.enhancement.logical import binarize

MEASURES = ("kl", "chebyshev", "clark", "canberra", "cosine", "intersection")


def evaluate_recovery(
    X: Data,
    D: Data,
    methods: Sequence[str | Enhancer] | str | Enhancer = ("fcm", "km", "lp", "ml", "glle"),
    *,
    threshold: float = 0.5,
    measures: Sequence[str] = MEASURES,
) -> pd.DataFrame:
    """Binarise D, enhance the result, and score it against D: a row for each method.

    "rescale", "soften" and the "uniform" row are always scored too. A method given by its name is
    told the `threshold`. There is no split, so choosing parameters by these scores overfits.
    """
    labels, wanted = binarize(D, threshold), [metrics.get(measure) for measure in measures]
    given = [methods] if isinstance(methods, str | Enhancer) else list(methods)
    recovered = {}
    for method in [*given, "rescale", "soften"]:
        enhancer = as_enhancer(method)
        if isinstance(method, str) and "threshold" in enhancer.get_params():
            enhancer.set_params(threshold=threshold)
        name = enhancer.method.name
        name = repr(enhancer) if name in recovered and not isinstance(method, str) else name
        if name not in recovered:
            recovered[name] = enhance(X, labels, enhancer)
    recovered["uniform"] = np.full(labels.shape, 1 / labels.shape[1])
    scores = {name: {m.__name__: m(D, P) for m in wanted} for name, P in recovered.items()}
    return pd.DataFrame.from_dict(scores, orient="index").rename_axis("method")
