"""Running several models on the same splits of several data sets."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from joblib import Parallel, delayed

from ldlkit import __version__, metrics
from ldlkit._support.files import PathLike
from ldlkit._support.progress import progress
from ldlkit._support.rules import Number
from ldlkit._support.types import Data
from ldlkit.datasets import Dataset
from ldlkit.experiments.cells import Outcome, Scoring, run_cell
from ldlkit.experiments.comparison import ComparedSet, Comparison
from ldlkit.experiments.data_sets import data_key, named_sets, splits_of
from ldlkit.experiments.entrants import TRIVIAL, Entrant, Tuning, enter
from ldlkit.experiments.evaluation import check_jobs
from ldlkit.experiments.fingerprint import fingerprint
from ldlkit.experiments.isolation import stop_workers
from ldlkit.experiments.store import Store
from ldlkit.incomplete import fill_gaps
from ldlkit.training.splits import Folds, Split, Splitting
from ldlkit.workflow.held_out.folds import earlier_results, without_features
from ldlkit.workflow.held_out.measuring import HOW_GAPS_COUNT, MEASURES

_Cell = tuple[Entrant, Dataset, Split]

_RULES = {
    "inner_folds": Number(least=2, whole=True),
    "max_candidates": Number(least=1, whole=True, also=(None,)),
    "time_limit": Number(positive=True, below=10**9, also=(None,)),
}


def compare(
    models: Any,
    data: Any,
    *,
    folds: Folds = None,
    repeats: int = 1,
    test_size: float | None = None,
    train_share: float | None = None,
    seed: int = 0,
    split: Data = None,
    test: Any = None,
    measures: Sequence[str] = MEASURES,
    ties: str = "any",
    kl_floor: float = metrics.KL_FLOOR,
    tune: Tuning = False,
    inner_folds: int = 3,
    max_candidates: int | None = None,
    time_limit: float | None = None,
    n_jobs: int | None = None,
    output: PathLike | None = None,
    show_progress: bool = False,
) -> Comparison:
    """Score models, and both trivial predictors, on the same splits of each data set.

    Each cell (a model on a split) runs in a worker process. One that fails, crashes or runs out
    of time is recorded as such, and stops nothing else.

    Parameters
    ----------
    models : list or dict
        Names of models and scikit-learn estimators; a dict's keys name them.
    data : list or dict
        `Dataset` objects, (X, D) pairs, names of benchmarks and .mat files; or one of these.
    folds, repeats, test_size, train_share, seed, split, test, measures, ties, kl_floor
        As in `evaluate`. If any set has gaps, the measures that it rules out are left out for all.
    tune : bool or dict
        True tunes every model over its `search_space`. A dict gives, for a model's name, a grid or
        True. Classifiers are tuned for 0/1 loss if that is measured, others for the first measure.
    inner_folds, max_candidates
        Tuning cross-validates inside each training set, over at most so many settings of a grid.
    time_limit : float, optional
        Seconds for one cell, including its tuning.
    n_jobs : int, optional
        Cells at a time, one core each; -1 uses all cores. `joblib.parallel_config` is obeyed.
    output : folder, optional
        Stores each cell as it ends. Run again, only missing, failed or changed cells are computed.

    Notes
    -----
    Any estimator that scikit-learn can clone is adapted, with a note in the result's `folds`:

    - A regressor's rows that are no distributions are projected onto the simplex and floored. One
      of scikit-learn's with a single output is copied for each label.
    - A classifier's `predict_proba` gives the shares; without that, its label gets the whole share.
      To learn from distributions, subclass `TopLabelLearner`.
    - A Pipeline gets a table's columns as they are, and others get them through `TablePreparation`.
    - A `GridSearchCV` searches inside each training set, and its folds keep groups together.
    - Weights go to the last step, whatever metadata routing requests. A model that takes none is
      still scored with them.
    - ``random_state=None`` becomes the `seed`, which also seeds Python's and NumPy's generators.

    A splitter gets each row's top label and the groups. Rows of weight 0 are in no split. A failed
    cell is tried again by the next run, and one that timed out only under a longer limit.
    """
    given = locals()
    for name, rule in _RULES.items():
        if given[name] not in rule:
            raise ValueError(f"{name} must be {rule}, not {given[name]!r}.")
    check_jobs(n_jobs)
    splitting = Splitting(folds, repeats, test_size, train_share, seed)
    entrants, sets = enter(models, tune, max_candidates, seed), named_sets(data, split, test)
    trivial = [*TRIVIAL]
    for name, baseline in _shared_baselines(sets.values()).items():
        if entrants.setdefault(name, entrant := Entrant(baseline)) is entrant:
            trivial.append(name)
    splits = {name: splits_of(part, splitting, entrants) for name, part in sets.items()}
    entered = [entrant.estimator for name, entrant in entrants.items() if name not in trivial]
    scoring = Scoring.suiting(entered, sets.values(), measures, ties, kl_floor, inner_folds, seed)
    for part in sets.values():  # a wrong option shows once, here, and not in every cell
        scoring.of(part.target, fill_gaps(part.shares, part.target.mean))

    store = None if output is None else Store(output)
    model_keys = {name: _model_key(entrant, scoring) for name, entrant in entrants.items()}
    cells: dict[str, _Cell] = {}
    keys: dict[tuple[str, str], list[str]] = {}
    for name, part in sets.items():
        if store:  # first, so that an unusable folder shows before any work is done
            store.write_splits(splits[name], len(part))
        whole, featureless = replace(part), without_features(part)  # nothing cached need travel
        part_key = data_key(part)
        for rows in splits[name]:
            split_key = fingerprint(rows)
            for model, entrant in entrants.items():
                key = fingerprint(part_key, split_key, model_keys[model])
                cells[key] = entrant, featureless if model in trivial else whole, rows
                keys.setdefault((name, model), []).append(key)

    outcomes = _run(cells, scoring, store, time_limit, n_jobs, show_progress)
    compared = {
        name: ComparedSet(
            part.size + f"; a row's {HOW_GAPS_COUNT}" * part.has_gaps,
            len(part),
            splits[name],
            {model: [outcomes[key] for key in keys[name, model]] for model in entrants},
        )
        for name, part in sets.items()
    }
    described = {name: _described(entrant) for name, entrant in entrants.items()}
    methods = dict.fromkeys(splitting.describe(part.target) for part in sets.values())
    result = Comparison(compared, described, "; ".join(methods), scoring, __version__)
    if output is not None:
        result.save(output)
    if len(failures := result.failures):
        name, model, _, _, reason = failures.iloc[0]
        count = f"{len(failures)} of {len(result.folds)} cells did not finish"
        warnings.warn(f"{count}. The first is {model} on {name}: {reason}", stacklevel=2)
    return result


def _shared_baselines(sets: Iterable[Dataset]) -> dict[str, Any]:
    first, *others = (earlier_results(data, is_later=data.is_forward) for data in sets)
    return {name: each for name, each in first.items() if all(name in other for other in others)}


def _run(
    cells: dict[str, _Cell],
    scoring: Scoring,
    store: Store | None,
    time_limit: float | None,
    n_jobs: int | None,
    show_progress: bool,
) -> dict[str, Outcome]:
    """Every cell's outcome. Only this process writes, so workers need no shared disk."""
    outcomes = {
        key: stored
        for key in cells
        if store and (stored := store.read_cell(key)) and stored.stands(time_limit)
    }
    # Keys are as good as random, so their order mixes slow cells with fast ones, and the time
    # remaining can be trusted early.
    waiting = sorted(cells.keys() - outcomes.keys())
    tasks = (delayed(_keyed)(key, run_cell, *cells[key], scoring, time_limit) for key in waiting)
    # Threads suffice, as each only waits for a worker process.
    parallel = Parallel(n_jobs, prefer="threads", batch_size=1, return_as="generator_unordered")
    title = f"Running {len(waiting):,} cells" + f" ({len(outcomes):,} stored)" * bool(outcomes)
    try:
        with progress(title, len(waiting), show_progress) as advance:
            for key, outcome in parallel(tasks):
                outcomes[key] = outcome
                if store:
                    store.write_cell(key, outcome)
                advance(1)
    except BaseException:
        stop_workers()
        raise
    return outcomes


def _keyed(key: str, function: Callable[..., Outcome], *arguments: Any) -> tuple[str, Outcome]:
    return key, function(*arguments)


def _model_key(entrant: Entrant, scoring: Scoring) -> str:
    relevant = scoring if entrant.candidates else replace(scoring, inner_folds=0)
    return fingerprint(entrant, relevant, __version__)


def _described(entrant: Entrant) -> str:
    tuned = ", ".join(dict.fromkeys(name for setting in entrant.candidates for name in setting))
    tuning = f", choosing among {len(entrant.candidates)} settings of {tuned}" if tuned else ""
    return " ".join(repr(entrant.estimator).split()) + tuning
