"""Store a small model of each method that has none in the present format, with its predictions.

A stored model stands for users' files, so one that exists is never written again.
"""

import shutil
import warnings
from pathlib import Path

from samples import LABELS, towns

import ldlkit
from ldlkit.estimators.base import Learner
from ldlkit.estimators.registry import registered
from ldlkit.workflow.storage.model_file import FORMAT

DATA = Path(__file__).parent / "data"
SMALL = {"n_trees": 5, "n_hidden": 16, "n_landmarks": 20}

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
            ldlkit.save(model, path)
            ldlkit.write_table(ldlkit.predict_table(model, rows), path.with_suffix(".csv"))
            print(f"Stored {path}")
