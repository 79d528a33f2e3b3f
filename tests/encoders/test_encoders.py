import json
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

import ldlkit
from ldlkit.encoders import ImageEmbedder, TextEmbedder, choose_encoder, files
from ldlkit.encoders.encoder import encoder_notes

TEXTS = ["a", "some more words", "https://example.invalid/a.png", "né 日本", "word " * 20]


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def sentence_model(text_encoder, tmp_path):
    """With a pooling, a dense layer, a length limit and a prompt of its own."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

    parts = [Transformer(str(text_encoder), max_seq_length=24), Pooling(16, "cls"), Dense(16, 6)]
    model = SentenceTransformer(modules=parts, prompts={"p": "query "}, default_prompt_name="p")
    model.save(str(tmp_path / "sentences"), create_model_card=False)
    return model, tmp_path / "sentences"


def test_a_sentence_model_gives_what_its_own_library_does(sentence_model):
    model, folder = sentence_model
    with pytest.warns(UserWarning, match="only the first 24 tokens"):
        vectors = TextEmbedder(folder).fit_transform(TEXTS)
    expected = model.encode(TEXTS, normalize_embeddings=True)
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


def test_a_text_does_not_depend_on_its_batch(text_encoder, embeddings):
    embedder = TextEmbedder(text_encoder).fit()
    together = embedder.transform(TEXTS)
    shutil.rmtree(embeddings)
    alone = np.vstack([embedder.transform([text]) for text in TEXTS])
    np.testing.assert_allclose(alone, together, atol=1e-6)


def test_images_give_what_the_library_does_for_each_alone(image_encoder, transformers, tmp_path):
    random, names = np.random.default_rng(0), [f"{i}.png" for i in range(5)]
    model = transformers.ViTForImageClassification.from_pretrained(image_encoder).vit
    expected = []
    for name, width in zip(names, [1, 16, 30, 300, 7], strict=True):
        image = Image.fromarray(random.integers(0, 256, (20, width, 3), np.uint8))
        image.save(tmp_path / name)
        pixels = np.asarray(image.resize((16, 16)), np.float32) / 127.5 - 1
        inputs = model.embeddings.cls_token.new_tensor(pixels).permute(2, 0, 1)[None]
        vector = model(inputs).last_hidden_state[0, 0].detach().numpy()
        expected.append(vector / np.linalg.norm(vector))
    vectors = ImageEmbedder(image_encoder, tmp_path).fit_transform(names)
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


def test_the_transformers_survive_a_model_file(text_encoder, image_encoder, tmp_path):
    colours = ["red", "green", "blue", "white", "black"]
    for colour in colours:
        Image.new("RGB", (5, 5), colour).save(tmp_path / f"{colour}.png")
    for embedder, X in [
        (TextEmbedder(text_encoder), TEXTS),
        (ImageEmbedder(image_encoder, tmp_path), [f"{colour}.png" for colour in colours]),
    ]:
        model = make_pipeline(embedder, ldlkit.SABFGS(alpha=1)).fit(X, np.eye(5))
        ldlkit.save(model, path := tmp_path / "model.ldl")
        np.testing.assert_array_equal(ldlkit.load(path).predict(X), model.predict(X))


def test_the_transformers_work_in_scikit_learn(text_encoder, image_encoder, tmp_path):
    Image.new("RGB", (5, 5), "red").save(tmp_path / "a.png")
    frame = pd.DataFrame({"words": ["one", None], "photo": [np.nan, tmp_path / "a.png"]}, [7, 8])
    both = make_column_transformer(
        (TextEmbedder(text_encoder), "words"), (ImageEmbedder(image_encoder), ["photo"])
    )
    X = clone(both).set_output(transform="pandas").fit_transform(frame)
    np.testing.assert_allclose(
        np.linalg.norm(X.to_numpy().reshape(2, 2, 16), axis=2), np.eye(2), 1e-6
    )
    with pytest.raises(ValueError, match=r"Row 8: 'b\.png' cannot be read"):
        both.fit_transform(frame.assign(photo=["", "b.png"]))
    with pytest.raises(ValueError, match="takes one column"):
        TextEmbedder(text_encoder).fit_transform(frame)
    with pytest.raises(ValueError, match="is no text encoder"):
        TextEmbedder(image_encoder).fit()


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer_config.json"])
def test_other_weights_or_settings_are_refused(own_encoder, file):
    embedder = TextEmbedder(own_encoder).fit()
    embedder.transform(["one"])
    (own_encoder / "notes.txt").write_text("This changes nothing.")
    embedder.transform(["one"])
    (own_encoder / file).write_bytes((own_encoder / file).read_bytes()[:-1] + b" ")
    with pytest.raises(ValueError, match="other weights or settings"):
        embedder.transform(["one"])


def test_a_moved_folder_is_found_in_the_working_folder(own_encoder, tmp_path, monkeypatch):
    embedder = TextEmbedder(own_encoder).fit()
    shutil.move(own_encoder, tmp_path / "elsewhere" / "encoder")
    with pytest.raises(FileNotFoundError, match="Put that folder back"):
        embedder.transform(["one"])
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert embedder.transform(["one"]).any()


@pytest.mark.parametrize("part", [".", "2_Dense"])
def test_pickled_weights_are_refused(sentence_model, part):
    _, folder = sentence_model
    (folder / part / "model.safetensors").rename(folder / part / "pytorch_model.bin")
    with pytest.raises(ValueError, match="nor are pickles"):
        TextEmbedder(folder).fit()


def test_an_index_may_name_shards_but_no_pickle(own_encoder, transformers):
    whole = TextEmbedder(own_encoder).fit_transform(["one"])
    model = transformers.AutoModel.from_pretrained(own_encoder)
    model.save_pretrained(own_encoder, max_shard_size="10KB")
    (own_encoder / "model.safetensors").unlink(missing_ok=True)
    assert np.array_equal(TextEmbedder(own_encoder).fit_transform(["one"]), whole)
    edit(own_encoder / "model.safetensors.index.json", weight_map={"any": "weights.pt"})
    with pytest.raises(ValueError, match="nor are pickles"):
        TextEmbedder(own_encoder).fit()


def test_of_a_model_for_both_media_the_image_half_is_used(transformers, tiny, tmp_path):
    vision = tiny | {"image_size": 16, "patch_size": 8}
    config = transformers.CLIPConfig(text_config=tiny, vision_config=vision, projection_dim=4)
    transformers.CLIPModel(config).save_pretrained(tmp_path)
    transformers.CLIPImageProcessorPil(size=16, crop_size=16).save_pretrained(tmp_path)
    assert ImageEmbedder(tmp_path).fit().encoder_.width == 16


@pytest.mark.parametrize("named_in", ["config.json", "modules.json"])
def test_a_models_own_code_is_never_run(own_encoder, tmp_path, named_in):
    (own_encoder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    if named_in == "config.json":
        classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
        edit(own_encoder / named_in, model_type="own", auto_map=classes)
    else:
        modules = [{"idx": 0, "name": "0", "path": "", "type": "own.Model"}]
        (own_encoder / named_in).write_text(json.dumps(modules))
    with pytest.raises(ValueError, match="cannot be used"):
        TextEmbedder(own_encoder).fit()
    assert not (tmp_path / "ran").exists()


def test_a_hub_model_is_kept_at_its_revision(text_encoder, tmp_path, monkeypatch):
    hub, first, second = tmp_path / "hub" / "models--some--model", "a" * 40, "b" * 40
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", hub.parent)
    monkeypatch.setattr(files, "_snapshot", files._snapshot.__wrapped__)
    for revision in first, second:
        shutil.copytree(text_encoder, hub / "snapshots" / revision)
    edit(hub / "snapshots" / second / "config.json", hidden_act="relu")
    (hub / "refs").mkdir()
    (hub / "refs" / "main").write_text(first)
    old = choose_encoder("some/model", "text")
    (hub / "refs" / "main").write_text(second)
    new = choose_encoder("some/model", "text")
    assert (old.name, old.revision, new.revision) == ("some/model", first, second)
    assert np.array_equal(
        old.encode_texts(["one"]), TextEmbedder(text_encoder).fit_transform(["one"])
    )
    shutil.rmtree(hub / "snapshots" / first)
    with pytest.raises(FileNotFoundError, match=f"revision {first} .*LDLKIT_OFFLINE is set"):
        old.encode_texts(["one"])


def test_encoders_are_matched_to_their_medium(text_encoder, image_encoder):
    both = [image_encoder, text_encoder]
    assert choose_encoder(both, "text").name == str(text_encoder)
    assert choose_encoder(image_encoder, "text") is None
    assert encoder_notes(both, ["text", "image"]) == []
    assert "facebook/dinov2" in encoder_notes(text_encoder, ["text", "image"])[0]
    with pytest.raises(ValueError, match="is for text columns, and no feature is one"):
        encoder_notes(text_encoder, ["image"])
    with pytest.raises(ValueError, match="one encoder for text and one for images"):
        choose_encoder([text_encoder, text_encoder], "text")


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda name: name != "torch")
    with pytest.raises(ValueError, match=r'pip install "\.\[encoders\]"'):
        TextEmbedder().fit()
