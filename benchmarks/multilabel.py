"""Multi-label LDLM at its defaults, beside a tuned one-against-rest SVM and thresholded sa-bfgs.

The relevant labels are those above the uniform share. F1 depends much on how many labels a model
takes, so the Hamming loss is shown too, and so are the peers' scores under our own cut.
"""

import time
import warnings

import numpy as np
import pandas as pd
from harness import Table, faster_by, geometric_mean, problem
from scipy import sparse
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from ldlkit import SABFGS, MultiLabelLDLM, metrics
from ldlkit.estimators.margin.cut import Cut
from ldlkit.relevance import Relevance

USED_IN_DEVELOPMENT = [
    *("Yeast_alpha", "Yeast_cold", "Yeast_heat", "Yeast_spo5", "Yeast_spoem"),
    *("SJAFFE", "Natural_Scene", "Emotion6", "M2B"),
]
UNSEEN = [
    *("Yeast_cdc", "Yeast_diau", "Yeast_dtt", "Yeast_elu", "Yeast_spo"),
    *("SBU_3DFE", "SCUT_FBP", "Movie", "FG-Net"),
]
OURS, PEERS = "ours", ["SVM", "sa-bfgs"]
RECUT = [f"{peer} with our cut" for peer in PEERS]


def tuned_svm(X):
    """A larger C is far slower, and was seldom chosen."""
    grid = {"estimator__C": [1e-4, 1e-3, 1e-2, 0.1]}
    svm = OneVsRestClassifier(LinearSVC(random_state=0))
    search = GridSearchCV(svm, grid, scoring="f1_micro", cv=3)
    return make_pipeline(StandardScaler(with_mean=not sparse.issparse(X)), search)


def seconds_to_fit(model, X, y):
    started = time.process_time()
    model.fit(X, y)
    return time.process_time() - started


def side_by_side(name):
    """Each measure of each model's out-of-fold sets, and the CPU seconds of a fit with tuning."""
    X, D = problem(name)
    X, Y = sparse.csr_matrix(X) if np.mean(X != 0) < 0.1 else X, Relevance().of(D)
    sets = {model: np.ones_like(Y) for model in [OURS, *PEERS, *RECUT, "every label"]}
    seconds = []
    for train, test in KFold(3, shuffle=True, random_state=2027).split(D):
        seen, new = X[train], X[test]
        ours, svm, softmax = MultiLabelLDLM(), tuned_svm(X), SABFGS().fit(seen, D[train])
        seconds.append([seconds_to_fit(ours, seen, D[train]), seconds_to_fit(svm, seen, Y[train])])
        sets[OURS][test], sets["SVM"][test] = ours.predict(new), svm.predict(new)
        sets["sa-bfgs"][test] = Relevance().of(softmax.predict(new))
        for model, scores in zip(RECUT, [svm.decision_function, softmax.predict], strict=True):
            cut = Cut.fit(scores(seen), Y[train], np.ones(len(train)), ours.leeway)
            sets[model][test] = cut.apply(scores(new))
    measures = metrics.micro_f1, metrics.macro_f1, metrics.hamming_loss
    scores = {m.__name__: {model: m(Y, each) for model, each in sets.items()} for m in measures}
    return pd.DataFrame(scores), np.mean(seconds, axis=0)


def show(results):
    for measure, models in next(iter(results.values()))[0].items():
        table = Table(measure, "set", "used in development", *models.index)
        values = pd.DataFrame({name: scores[measure] for name, (scores, _) in results.items()}).T
        for name, row in values.iterrows():
            table.row(name, "yes" if name in USED_IN_DEVELOPMENT else "no", *row)
        losses = -values if metrics.get(measure).larger_is_better else values
        for used, names in ("yes", USED_IN_DEVELOPMENT), ("no", UNSEEN):
            table.row("mean", used, *values.loc[names].mean())
            no_worse = losses.ge(losses[OURS], axis=0).loc[names].sum()
            table.row(f"sets of {len(names)} where ours is no worse", used, *no_worse)

    table = Table("CPU seconds to tune and fit", "set", OURS, "SVM", "ours faster by")
    seconds = {name: each for name, (_, each) in results.items()}
    seconds["geometric mean"] = list(map(geometric_mean, np.transpose(list(seconds.values()))))
    for name, pair in seconds.items():
        table.row(name, *pair, faster_by(*pair))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Label not .* is present in all")
    with threadpool_limits(1):
        MultiLabelLDLM().fit(*problem("100x5x4"))  # compiles
        show({name: side_by_side(name) for name in USED_IN_DEVELOPMENT + UNSEEN})
