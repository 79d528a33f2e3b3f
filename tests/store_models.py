"""Store a small model of each method that has none in the present format, with its predictions.

A stored model stands for users' files, so one that exists is never written again.
"""

import shutil
import warnings
from pathlib import Path

from samples import LABELS, STARS, polls, towns

import ldlkit
from ldlkit.estimators.base import Learner
from ldlkit.estimators.registry import registered
from ldlkit.workflow.storage.model_file import FORMAT

DATA = Path(__file__).parent / "data"
SMALL = {"n_trees": 5, "n_hidden": 16, "n_landmarks": 20}


def store(model, rows, path):
    ldlkit.save(model, path)
    ldlkit.write_table(ldlkit.predict_table(model, rows), path.with_suffix(".csv"))
    print(f"Stored {path}")


def store_with_roles(folder):
    """Models of a table with counts, offers, prices, an earlier result, a time and two texts."""
    folder.mkdir(exist_ok=True)
    table = polls()
    earlier = table["wave"] < 12
    if not (rows := folder / "rows.csv").exists():
        table[~earlier].drop(columns=STARS).to_csv(rows, index=False)
    roles = {"available": "shown_{label}", "per_label": "size_{label}", "previous": "was_{label}"}
    for name, options in {
        "auto": {"time": "wave", "text": "question,note"},
        "logit": {"group": "shop", "drop": "question,note"},
    }.items():
        if not (path := folder / f"{name}.ldl").exists():
            data = ldlkit.read_dataset(table[earlier], STARS, **roles, **options)
            store(ldlkit.fit_and_check(name, data)[0], rows, path)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*holds training rows")
    folder = DATA / f"format-{FORMAT}"
    folder.mkdir(exist_ok=True)
    rows = shutil.copy(DATA / "format-1" / "rows.csv", folder)
    data = ldlkit.read_dataset(towns(30).drop(columns="coastal"), LABELS)
    for name, kind in registered(Learner).items():
        if not (path := folder / f"{name}.ldl").exists():
            estimator = kind(**{key: SMALL[key] for key in SMALL.keys() & kind().get_params()})
            model = ldlkit.fit_dataset(estimator, data)
            ldlkit.check_on_held_out(model, data)
            store(model, rows, path)
    store_with_roles(folder / "roles")
