import io
import json
import math
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import LABELS, towns
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ldlkit
from ldlkit import LDLSF, load, save
from ldlkit.estimators.base import Learner
from ldlkit.estimators.registry import registered
from ldlkit.estimators.scoring import predicts_sets
from ldlkit.workflow.storage import model_file

MODELS = registered(Learner)
STORED = Path(__file__).parent / "data"
X, D = ldlkit.datasets.make_distributions(40, 3, 3, random_state=0)


@pytest.fixture
def path(tmp_path):
    save(LDLSF().fit(X, D), tmp_path / "model.ldl")
    return tmp_path / "model.ldl"


def rewrite(path, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["model.json"])
    change(manifest, members)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in (members | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    "stored",
    sorted(STORED.glob("format-*/**/*.ldl")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_stored_models_of_every_format_are_whole_when_saved_again(stored, tmp_path):
    expected = pd.read_csv(stored.with_suffix(".csv")).select_dtypes("number")
    save(old := load(stored), tmp_path / "again.ldl")
    again = load(tmp_path / "again.ldl")
    predicted = ldlkit.predict_table(again, stored.with_name("rows.csv"), coverage=0.5)
    assert_allclose(predicted[list(expected)], expected, atol=1e-6)
    assert again.checks.review.scores == old.checks.review.scores
    measure = "micro_f1" if predicts_sets(again) else "kl"
    assert ldlkit.explain(again).review.scores["mean"][measure]["mean"] > 0
    assert stored.parent.name != "format-1" or len(again.checks.review.worst_rows) == 10


def as_single_answers(manifest, _):
    steps = manifest["model"]["parameters"]["steps"]
    steps[1]["tuple"][1]["state"]["checks"]["state"]["errors"]["state"]["is_one_hot"] = True


@pytest.mark.parametrize("coverage", [0.01, 0.5, 0.8, 0.9, 30 / 31, 0.99])
def test_an_old_file_gives_the_intervals_and_sets_that_it_gave(coverage, tmp_path):
    path, rows = shutil.copy(STORED / "format-2/ldlsf.ldl", tmp_path), towns(8)
    with np.load(path) as members:
        steps = json.loads(members["model.json"])["model"]["parameters"]["steps"]
        state = steps[1]["tuple"][1]["state"]["checks"]["state"]["errors"]["state"]
        shares, top = (members[str(state[key]["array"])] for key in ("share_errors", "top_errors"))
    P = np.asarray((model := load(path)).predict(rows))
    rank = math.ceil(31 * coverage - 1e-9)
    reach = (shares[rank - 1] if rank <= 30 else 99) * np.sqrt(P * (1 - P) + 0.05 / 3)
    ends = ldlkit.predict_intervals(model, rows, coverage)
    assert_allclose(ends, np.clip([P - reach, P + reach], 0, 1), atol=1e-9)
    sets = (top[rank - 1] if rank <= 30 else 1) >= 1 - P
    sets[np.arange(8), P.argmax(axis=1)] = True
    assert (ldlkit.predict_sets(model, rows, coverage) == sets).all()
    rewrite(path, as_single_answers)
    assert (ldlkit.predict_intervals(load(path), rows, coverage)[1] == sets).all()


def test_an_old_file_says_what_it_cannot_tell():
    model = load(STORED / "format-2/ldlsf.ldl")
    with pytest.raises(ValueError, match="too old for votes="):
        ldlkit.predict_table(model, towns(8), coverage=0.9, votes=10)
    totals = ldlkit.predict_table(model, towns(8), by="region")
    assert list(totals) == ["region", "rows", *LABELS, "top_label"]
    assert "intervals are left out" in totals.attrs["notes"][-1]


def test_a_model_stored_without_its_date_order_does_not_guess_one():
    rows = pd.read_csv(STORED / "format-1/rows.csv").assign(polled="01/02/2022")
    with pytest.raises(ValueError, match="day_first=True or day_first=False"):
        ldlkit.predict_table(load(STORED / "format-1/ldlsf.ldl"), rows)


def test_a_model_stored_with_its_date_order_keeps_it():
    model, rows = load(STORED / "format-1/day-first.ldl"), pd.read_csv(STORED / "format-1/rows.csv")
    unclear, february, january = (
        ldlkit.predict_table(model, rows.assign(polled=day))
        for day in ("01/02/2022", "2022-02-01", "2022-01-02")
    )
    assert unclear.equals(february)
    assert not unclear.equals(january)


def test_every_model_is_stored_in_the_current_format():
    stored = {path.stem for path in (STORED / f"format-{model_file.FORMAT}").glob("*.ldl")}
    assert stored >= set(MODELS), "Run: python tests/store_models.py"


def test_a_checked_model_keeps_no_row(tmp_path):
    table = towns().assign(id=lambda table: "town " + table["id"])
    table[LABELS] += np.random.default_rng(0).random((60, 3))  # so no share equals a mean by chance
    data = ldlkit.read_dataset(table, LABELS, item="id")
    model = ldlkit.fit_dataset("ldlsf", data)
    assert ldlkit.check_on_held_out(model, data).worst_rows[0].startswith("town ")
    save(model, tmp_path / "model.ldl")
    assert b"town " not in (tmp_path / "model.ldl").read_bytes()
    with np.load(tmp_path / "model.ldl") as members:
        stored = np.concatenate([members[k].ravel() for k in members if k != "model.json"])
    assert not np.isin(data.shares, stored).any()


@pytest.mark.parametrize(
    "model", [ldlkit.AAKNN(), ldlkit.KernelRidgeLDL(), ldlkit.LDLM(1, kernel="rbf")]
)
def test_saving_says_when_the_file_holds_rows(model, tmp_path):
    with pytest.warns(UserWarning, match="holds training rows"):
        save(model.fit(X, D), tmp_path / "model.ldl")


@pytest.mark.parametrize(
    "model", [ldlkit.EDLLRL(), ldlkit.LDLSCL(), ldlkit.LDLLDM(alpha_global=1, alpha_local=1)]
)
def test_no_centre_of_a_cluster_is_a_lone_row(model, tmp_path):
    shares = np.vstack([D[1:], np.eye(D.shape[1])[0]])
    save(model.fit(X, shares), tmp_path / "model.ldl")
    centres = load(tmp_path / "model.ldl").centres_
    assert np.abs(centres[:, None] - shares).max(axis=2).min() > 1e-6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest, _: manifest.update(format=99), "format 99.*Upgrade"),
        (lambda manifest, _: manifest.pop("ldlkit"), "not an ldlkit model"),
        (lambda manifest, _: manifest["model"].update(kind="os.system"), "'os.system'.*newer"),
        (lambda manifest, _: manifest["model"]["state"].pop("labels"), "damaged"),
        (lambda _, members: members.pop("0.npy"), "damaged"),
        (lambda _, members: members.update({"0.npy": members["0.npy"][:-3]}), "damaged"),
        (lambda _, members: members.update(padding=bytes(2**25)), "too large"),
    ],
)
def test_refusals(path, change, message):
    rewrite(path, change, zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match=message):
        load(path)


def test_a_cut_off_or_altered_file_is_refused(path):
    content = path.read_bytes()
    for damaged in content[:-30], b"", content.replace(b'"labels"', b'"labelz"'):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="cut off, damaged"):
            load(path)


def test_a_pickled_array_is_never_run(path, tmp_path):
    class Payload:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    np.save(pickled := io.BytesIO(), np.array([Payload()]), allow_pickle=True)
    rewrite(path, lambda _, members: members.update({"0.npy": pickled.getvalue()}))
    with pytest.raises(ValueError, match="damaged"):
        load(path)
    assert not (tmp_path / "ran").exists()


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    before = path.read_bytes()
    with pytest.raises(TypeError, match="StandardScaler"):
        save(make_pipeline(StandardScaler(), LDLSF()).fit(X, D), path)
    with pytest.raises(NotFittedError):
        save(LDLSF(), path)

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save(LDLSF(1, 2).fit(X, D), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
