"""Tables with images and texts, from the command line and from Python."""

import io
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import ldlkit
from ldlkit.encoders.files import ModelFiles
from ldlkit.tables.encoding_ahead import encode_ahead

LABELS = "--labels", "cat,dog,other"
DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def votes(tmp_path):
    """In a folder that is not the working one. Red photos are cats, and blue ones dogs."""
    (tmp_path / "data" / "photos").mkdir(parents=True)
    reds = np.random.default_rng(0).permutation(256)[:45]
    table = pd.DataFrame({"photo": [f"photos/{i:04}.jpg" for i in range(45)]})
    for path, red in zip(table["photo"], reds, strict=True):
        Image.new("RGB", (9, 9), (red, 90, 255 - red)).save(tmp_path / "data" / path)
    table = table.assign(cat=reds // 5 + 1, dog=53 - reds // 5, other=reds % 3)
    table.to_csv(tmp_path / "data" / "votes.csv", index=False)
    return table


@pytest.fixture
def tiny_hub(monkeypatch, text_encoder, image_encoder):
    def on_hub(name):
        return ModelFiles.in_folder(image_encoder if "dino" in name else text_encoder)

    monkeypatch.setattr(ModelFiles, "on_hub", on_hub)


def test_a_saved_model_predicts_images_beside_a_new_table(run, votes, image_encoder, encoded):
    options = "--image", "photo", "--encoder", image_encoder, "--model", "sa-bfgs"
    assert run("fit", "data/votes.csv", *LABELS, *options, "-o", "pets.ldl").status == 0
    shutil.move("data", "moved")
    status, out, _ = run("predict", "pets.ldl", "moved/votes.csv", "--keep", "photo")
    shares = pd.read_csv(io.StringIO(out))
    assert (status, shares["photo"].tolist()) == (0, votes["photo"].tolist())
    assert np.corrcoef(shares["cat"], votes["cat"])[0, 1] > 0.95
    assert len(encoded) == len(set(encoded)) <= 45
    with zipfile.ZipFile("pets.ldl") as file:
        assert not any(b"photos/" in file.read(name) for name in file.namelist())


def test_paths_count_from_the_joined_and_the_test_table(votes, tmp_path, image_encoder):
    votes = votes.assign(id=[f"p{i}" for i in range(45)])
    votes[["id", "photo"]].to_csv(tmp_path / "data" / "items.csv", index=False)
    votes[5:].assign(photo="data/" + votes["photo"]).to_csv(tmp_path / "train.csv", index=False)
    votes[:5].to_csv(tmp_path / "data" / "test.csv", index=False)
    expected = {str(tmp_path / "data" / path) for path in votes["photo"]}
    for table, options in [
        (votes.drop(columns="photo"), {"item": "id", "join": tmp_path / "data" / "items.csv"}),
        (tmp_path / "train.csv", {"test": tmp_path / "data" / "test.csv"}),
    ]:
        data = ldlkit.read_dataset(
            table, LABELS[1], image="photo", encoder=image_encoder, **options
        )
        assert set(data.X["photo"]) == expected


def test_a_bad_image_is_named_by_its_row(run, votes):
    Path("data", votes["photo"][7]).unlink()
    status, _, errors = run("inspect", "data/votes.csv", *LABELS, "--image", "photo")
    assert status == 1
    assert "Row 9, column 'photo': 'photos/0007.jpg' cannot be read: there is no file" in errors


def test_notes_tell_of_unused_paths_blanks_and_the_default(run, votes):
    votes.assign(photo=votes["photo"][:-2], size=votes.index % 7).to_csv(
        "data/votes.csv", index=False
    )
    assert "--image photo would read" in "".join(run("inspect", "data/votes.csv", *LABELS)[1:])
    told = "".join(run("inspect", "data/votes.csv", *LABELS, "--image", "photo")[1:])
    assert "names no image in 2 rows" in told
    assert "facebook/dinov2-base" in told


def test_text_and_images_each_get_their_encoder(votes, tmp_path, text_encoder, image_encoder):
    table = votes.assign(
        photo=[tmp_path / "data" / path for path in votes["photo"]],
        caption=[f"a pet called number {i}" for i in range(45)],
    )
    options = {"image": "photo", "text": "caption", "encoder": [image_encoder, text_encoder]}
    data = ldlkit.read_dataset(table, LABELS[1], **options)
    ldlkit.save(model := ldlkit.fit_dataset("sa-bfgs", data), tmp_path / "both.ldl")
    loaded = ldlkit.load(tmp_path / "both.ldl")
    assert [c.encoder.name for c in loaded[0].columns_] == [str(text_encoder), str(image_encoder)]
    np.testing.assert_allclose(loaded.predict(table[3:4]), model.predict(table)[3:4], atol=1e-6)


def test_a_comparison_can_tell_that_an_image_has_changed(votes, tmp_path, image_encoder):
    path = tmp_path / "data" / "votes.csv"
    data = ldlkit.read_dataset(path, LABELS[1], image="photo", encoder=image_encoder)
    before = encode_ahead(data)
    assert encode_ahead(data) == before
    Image.new("RGB", (3, 3)).save(data.X["photo"].iloc[0])
    assert encode_ahead(data) != before


@pytest.mark.usefixtures("tiny_hub")
def test_the_docs_examples_run(run, votes, monkeypatch):
    monkeypatch.chdir("data")
    votes[:3].to_csv("new.csv", index=False)
    text = (DOCS / "reference" / "text-and-images.md").read_text("utf-8")
    for line in re.findall(r"^ldlkit (.* photo .*)", text, re.MULTILINE):
        status, _, errors = run(*shlex.split(line.replace("--image", "--model sa-bfgs --image")))
        assert status == 0, errors
    votes.assign(caption="a pet").to_csv("votes.csv", index=False)
    [code] = re.findall(r"^```py\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    exec(code, {})
