"""A default model file holds no training row. The search must find those of an exact kernel."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from ldlkit import AutoLDL, DistributionBoosting, DistributionForest, KernelRidgeLDL, save
from ldlkit.optim.solvers.trees import tree_rows

N_ROWS = 401
random = np.random.default_rng(0)
X = random.lognormal(3, 0.5, (N_ROWS, 9))
X[:, 8] *= random.random(N_ROWS) < 0.05
STEPS = (X[:, :3] > 20) * (X[:, 1:4] < 25)
D = softmax(STEPS + 0.3 * np.log(X[:, 4:7]) + random.normal(0, 0.2, (N_ROWS, 3)), axis=1)


def stored(model, path):
    """The file's arrays of numbers, and its text."""
    save(model, path)
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = [np.load(archive.open(name)) for name in names]
        text = archive.read("model.json").decode()
    return [array.astype(float) for array in arrays if array.dtype.kind in "fiu"], text


def holds_a_column(arrays):
    """Whether a line of an array follows a feature or a share, in any units and any row order."""
    columns = np.hstack([X[:, :8], D])
    wanted = stats.zscore(np.sort(columns, axis=0)).T
    for array in map(np.atleast_2d, arrays):
        for lines in array, array.T:
            if lines.shape[1] == N_ROWS and (lines := lines[np.ptp(lines, axis=1) > 0]).size:
                likeness = stats.zscore(np.sort(lines), axis=1) @ wanted.T / N_ROWS
                if likeness.max() > 0.9999:
                    return True
    return False


def holds_a_row(arrays):
    """Whether eight numbers in a run are a row's measured features, raw or scaled."""
    ranks = (stats.rankdata(X, axis=0) - 0.5) / N_ROWS
    forms = X, stats.zscore(X), X / X.std(axis=0), 2 * ranks - 1, stats.norm.ppf(ranks)
    wanted = stats.zscore(np.vstack(forms)[:, :8], axis=1)
    for array in arrays:
        for cells in (array.ravel(), array.ravel("F")) if array.size >= 8 else ():
            runs = np.lib.stride_tricks.sliding_window_view(cells, 8)
            runs = stats.zscore(runs[np.ptp(runs, axis=1) > 1e-9], axis=1).astype(np.float32)
            for part in np.array_split(runs, len(runs) // 5000 + 1):
                if (part @ wanted.T.astype(np.float32)).max(initial=0) > 8 * 0.99999:
                    return True
    return False


def holds_a_cell(arrays):
    cells = np.sort(np.concatenate([X[X > 0], D.ravel()]))
    numbers = np.concatenate([array.ravel() for array in arrays])
    nearest = cells[np.searchsorted(cells, numbers - 1e-12).clip(max=len(cells) - 1)]
    return bool((np.abs(nearest - numbers) < 1e-12).any())


def test_the_default_holds_no_row(tmp_path):
    model = AutoLDL().fit(X, D)
    assert {"network", "forest", "boosting"} <= set(model.members_)
    arrays, text = stored(model, tmp_path / "model.ldl")
    assert not model.holds_rows
    assert not holds_a_column(arrays)
    assert not holds_a_row(arrays)
    assert not holds_a_cell(arrays)
    assert not any(N_ROWS in array.shape for array in arrays)
    assert not any(repr(cell)[:10] in text for cell in [*X[X > 0].tolist(), *D.ravel().tolist()])


@pytest.mark.filterwarnings("ignore:.*holds training rows")
def test_the_search_finds_the_rows_of_exact_kernels(tmp_path):
    smooth = softmax(np.sin(X[:, :3] / 10), axis=1)
    model = AutoLDL(keep_rows=True).fit(X, smooth)
    arrays, _ = stored(model, tmp_path / "model.ldl")
    assert model.holds_rows
    assert holds_a_column(arrays)
    assert holds_a_row(arrays)
    ranked = KernelRidgeLDL(space="ranks").fit(X, D)
    assert holds_a_cell(stored(ranked, tmp_path / "model.ldl")[0])


def least_leaf(model, rows):
    trees = model.trees_.unpacked
    counting = replace(trees, values=np.eye(len(trees.values), dtype=np.float32))
    return counting.total(tree_rows(model.predictor_.space, rows)).sum(axis=0).min()


@pytest.mark.parametrize("n_rows", [12, 60, N_ROWS])
@pytest.mark.parametrize("kind", [DistributionForest, DistributionBoosting])
def test_no_compact_leaf_has_under_five_rows(kind, n_rows):
    model = kind(15, min_samples_leaf=1, compact=True).fit(X[:n_rows], D[:n_rows])
    assert least_leaf(model, X[:n_rows]) >= 5


def test_copies_of_a_row_do_not_fill_a_leaf():
    model = AutoLDL().fit(X[:100].repeat(5, axis=0), D[:100].repeat(5, axis=0))
    assert least_leaf(model.members_["forest"], X[:100]) >= 5
