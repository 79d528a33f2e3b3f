"""Mean KL of every distribution learner at its defaults, on the same five folds of six sets."""

import numpy as np
from harness import Table

from ldlkit import LDLSF, compare

SETS = ["SJAFFE", "Yeast_cold", "Yeast_heat", "M2B", "Emotion6", "Natural_Scene"]
NAMES = """aa-bp aa-knn auto bcpnn boosting cpnn delta-ldl duo-ldl edl-lrl forest incom-ldl
kernel-ridge kernel-softmax ldl-dpa ldl-lclr ldl-ldm ldl-lrr ldl-scl ldl-svr ldlf ldllc ldlsf
llsf-ldl network pt-bayes pt-svm rknn-ldl sa-bfgs sa-iis win-ldl"""

if __name__ == "__main__":
    models = {name: name for name in NAMES.split()} | {"ldlsf, softmax": LDLSF(link="softmax")}
    result = compare(models, SETS, folds=5, n_jobs=-1)
    kl, ranks = result.mean("kl"), result.friedman("kl").mean_ranks
    ratios = np.exp(np.log(kl.div(kl["mean"], axis=0)).mean()).sort_values()
    reduced = result.folds["reduces_to"].eq("sa-bfgs").groupby(result.folds["model"])
    columns = "KL / constant's", "mean rank", "fits equal to sa-bfgs", *SETS
    table = Table("KL", "model", *columns)
    for name, ratio in ratios.items():
        count, size = reduced.sum()[name], reduced.size()[name]
        table.row(name, ratio, ranks[name], f"{count} of {size}" if count else "", *kl[name])
