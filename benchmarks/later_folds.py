"""The softmax methods beside PyLDL's over all ten folds of a small set. Nothing is timed.

One fold of SJAFFE has 22 rows, too few to tell such similar models apart.
"""

import numpy as np
from baselines import quality
from harness import PyLDL, Table, problem
from later import PEERS
from sklearn.model_selection import KFold

from ldlkit import predict_distribution
from ldlkit.estimators.catalogue import create

X, D = problem("SJAFFE")
pyldl = PyLDL()
table = Table("SJAFFE, ten folds", "model", "loss", "peer's loss", "standard error of the gap")
for name in "ldllc", "ldl-lrr", "ldl-dpa", "ldl-hr":
    losses = []
    for train, test in KFold(10, shuffle=True, random_state=0).split(X):
        model = create(name).fit(X[train], D[train])
        peer = pyldl.fit(PEERS[name], X[train], D[train], X[test], cap=10)
        both = predict_distribution(model, X[test]), peer.predictions
        losses.append([quality(model, D[test], P) for P in both])
    table.row(name, *np.mean(losses, axis=0), np.diff(losses).std(ddof=1) / np.sqrt(len(losses)))
pyldl.close()
