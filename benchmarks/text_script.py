"""What a user would write with scikit-learn: TF-IDF and a tuned logistic regression.

python text_script.py VOTES ITEMS VOTE_COLUMN TEXT_COLUMN prints the KL on the test rows.
"""

import sys

import pandas as pd
from scipy.special import rel_entr
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_union


def fit(X, D, C):
    rows, labels = D.nonzero()
    return LogisticRegression(C=C, max_iter=1000).fit(X[rows], labels, D[rows, labels])


def kl(model, X, D):
    return rel_entr(D, model.predict_proba(X)).sum(axis=1).mean()


votes, items = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2], index_col="id")
shares = pd.crosstab(votes["id"], votes[sys.argv[3]], normalize="index")
items = items.reindex(shares.index)
texts, D, test = items[sys.argv[4]].fillna(""), shares.to_numpy(), items["split"].eq("test")
vectoriser = make_union(
    TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
    TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True),
)
X, seen = vectoriser.fit_transform(texts[~test]), D[~test]
folds = list(KFold(3, shuffle=True, random_state=0).split(X))
best = min(
    [0.3, 1, 3, 10],
    key=lambda C: sum(kl(fit(X[a], seen[a], C), X[b], seen[b]) for a, b in folds),
)
print(kl(fit(X, seen, best), vectoriser.transform(texts[test]), D[test]))
