"""What a user would write with general libraries, where PyLDL has no such method.

Each function fits, and gives a function that predicts. It tunes what our method tunes.
"""

import lightgbm
import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import digamma, gammaln, softmax
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, ParameterSampler, train_test_split
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVR
from statsmodels.discrete.discrete_model import MNLogit
from statsmodels.miscmodels.ordinal_model import OrderedModel

PENALTIES = [0.001, 0.01, 0.1, 1]
BOOSTING_SPACE = {
    "learning_rate": [0.03, 0.05, 0.1, 0.2],
    "num_leaves": [7, 15, 31],
    "min_data_in_leaf": [5, 20, 50],
    "feature_fraction": [0.3, 0.6, 1.0],
    "lambda_l2": [0, 1, 10],
}


def _scaled(model, X, y):
    return make_pipeline(StandardScaler(with_mean=not sparse.issparse(X)), model).fit(X, y)


def _shares(model, X, D):
    predict = _scaled(model, X, D).predict
    return lambda new: np.maximum(predict(new), 1e-3)


def _top_label(model, X, D):
    predict = _scaled(model, X, D.argmax(axis=1)).predict
    return lambda new: np.eye(D.shape[1])[predict(new)]


def _searched(model, **grid):
    return GridSearchCV(model, grid, cv=KFold(3))


def _cross_entropy(D, P):
    return -np.vdot(D, np.log(P))


def dummy_regressor(X, D):
    return DummyRegressor().fit(X, D).predict


def dummy_classifier(X, D):
    predict = DummyClassifier().fit(X, D.argmax(axis=1)).predict
    return lambda new: np.eye(D.shape[1])[predict(new)]


def k_neighbors(X, D):
    sizes = [size for size in (1, 2, 3, 5, 8, 16, 32, 64, 128) if size < len(D) / 2]
    return _shares(_searched(KNeighborsRegressor(), n_neighbors=sizes), X, D)


def svc(X, D):
    return _top_label(_searched(SVC(kernel="linear"), C=PENALTIES), X, D)


def linear_svr(X, D):
    return _shares(_searched(MultiOutputRegressor(LinearSVR()), estimator__C=PENALTIES), X, D)


def lasso(X, D):
    return _shares(MultiOutputRegressor(LassoCV(alphas=20)), X, D)


def kernel_ridge(X, D):
    mean, widths = D.mean(axis=0), np.array([0.1, 0.3, 1]) / X.shape[1]
    search = _searched(KernelRidge(kernel="rbf"), alpha=[0.01, 0.1, 1], gamma=widths)
    predict = _scaled(search, X, D - mean).predict
    return lambda new: np.maximum(predict(new) + mean, 1e-3)


def nystroem_logistic(X, D):
    """Soft labels need a weighted copy of each row for each label."""
    features = _scaled(Nystroem(n_components=min(len(D), 1500), random_state=0), X, None).transform

    def fitted(C, rows, D):
        copies, labels = np.nonzero(D)
        return LogisticRegression(C=C).fit(rows[copies], labels, D[copies, labels])

    rows = features(X)
    seen, unseen, D_seen, D_unseen = train_test_split(rows, D, random_state=0)
    best = min(
        (0.1, 1, 10, 100),
        key=lambda C: _cross_entropy(D_unseen, fitted(C, seen, D_seen).predict_proba(unseen)),
    )
    model = fitted(best, rows, D)
    return lambda new: model.predict_proba(features(new))


def extra_trees(X, D):
    tried = int(min(max(0.3 * X.shape[1], 5), 3 * X.shape[1] ** 0.5, X.shape[1]))
    return ExtraTreesRegressor(150, min_samples_leaf=3, max_features=tried).fit(X, D).predict


def _boosting(X, D, settings):
    """LightGBM's settings and rows for the soft-label cross-entropy, and its first scores.

    The label is the row's number, which saves the usual copy of X for each label.
    """

    def gradients(scores, rows):
        P = softmax(scores, axis=1)
        return P - D[rows.get_label().astype(int)], P * (1 - P)

    start = np.log(D.mean(axis=0))
    settings = dict(
        settings, objective=gradients, num_class=D.shape[1], verbose=-1, feature_pre_filter=False
    )
    rows = lightgbm.Dataset(_matrix(X), np.arange(len(D)), init_score=np.tile(start, (len(D), 1)))
    return settings, rows, start


def _matrix(X):
    return sparse.csr_matrix(X) if sparse.issparse(X) else X


def _averaged(models, start):
    def predict(new):
        scores = [model.predict(_matrix(new), raw_score=True) for model in models]
        return softmax(start + np.mean(scores, axis=0), axis=1)

    return predict


def boosted_folds(X, D):
    """One model on each of five folds, until their held-out loss stops falling."""

    def loss(scores, rows):
        return "loss", _cross_entropy(D[rows.get_label().astype(int)], softmax(scores, 1)), False

    settings, rows, start = _boosting(X, D, {"metric": "None", "min_data_in_leaf": 5})
    stopping = lightgbm.early_stopping(25, verbose=False)
    found = lightgbm.cv(
        settings,
        rows,
        300,
        stratified=False,
        feval=loss,
        callbacks=[stopping],
        return_cvbooster=True,
    )
    return _averaged(found["cvbooster"].boosters, start)


def boosted_search(X, D):
    """Twenty settings of 100 rounds, each on three folds."""

    def boosted(X, D, choice):
        settings, rows, start = _boosting(X, D, choice)
        return _averaged([lightgbm.train(settings, rows)], start)

    def error(choice):
        folds = KFold(3, shuffle=True, random_state=0).split(X)
        return sum(
            _cross_entropy(D[test], boosted(X[train], D[train], choice)(X[test]))
            for train, test in folds
        )

    return boosted(X, D, min(ParameterSampler(BOOSTING_SPACE, 20, random_state=0), key=error))


def _dense(X):
    return X.toarray() if sparse.issparse(X) else X


def _with_ones(X):
    return np.column_stack([np.ones(X.shape[0]), _dense(X)])


def mnlogit(X, D):
    fitted = MNLogit(D, _with_ones(X)).fit(disp=0, cov_type="HC0")
    return lambda new: fitted.predict(_with_ones(new))


def ordered_model(X, D):
    """It takes one answer to a row, so each row gets one at random."""
    answers = np.random.default_rng(0).multinomial(1, D / D.sum(axis=1)[:, None]).argmax(axis=1)
    model = OrderedModel(answers, _dense(X), distr="logit")
    fitted, seen = model.fit(method="lbfgs", disp=0, cov_type="HC0"), np.eye(D.shape[1])
    return lambda new: fitted.predict(_dense(new)) @ seen[np.unique(answers)]


def dirichlet_by_scipy(X, D):
    """With its gradient but no standard errors, and with zeros squeezed as DirichletReg does."""
    scale = StandardScaler().fit(_dense(X))
    rows, logs = _with_ones(scale.transform(_dense(X))), np.log(D + (1 / D.shape[1] - D) / len(D))

    def shares(rows, values):
        return softmax(rows @ values[1:].reshape(rows.shape[1], -1), axis=1)

    def loss(values):
        P, total = shares(rows, values), np.exp(values[0])
        slopes = total * P * (digamma(total * P) - digamma(total) - logs)
        value = np.sum(gammaln(total * P) - total * P * logs) - len(D) * gammaln(total)
        return value, np.append(slopes.sum(), rows.T @ (slopes - P * slopes.sum(axis=1)[:, None]))

    found = minimize(loss, np.zeros(1 + rows.shape[1] * D.shape[1]), jac=True, method="L-BFGS-B")
    return lambda new: shares(_with_ones(scale.transform(_dense(new))), found.x)
