"""Tiny encoders with random weights, so that nothing is downloaded."""

import shutil
import string

import pytest


@pytest.fixture(autouse=True)
def embeddings(monkeypatch, tmp_path):
    """The folder of an empty cache."""
    monkeypatch.setenv("LDLKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("ldlkit.encoders.cache._unsaved", {})
    return tmp_path / "cache" / "embeddings"


@pytest.fixture(scope="session")
def transformers():
    pytest.importorskip("sentence_transformers", reason="the encoders extra is not installed")
    import torch
    import transformers

    torch.manual_seed(0)
    return transformers


@pytest.fixture(scope="session")
def tiny():
    return {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 32,
        "initializer_range": 0.3,
    }


@pytest.fixture(scope="session")
def text_encoder(transformers, tiny, tmp_path_factory):
    """A plain BERT that reads letter by letter."""
    folder = tmp_path_factory.mktemp("letters")
    letters = string.ascii_lowercase + string.digits
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    tokenizer = transformers.BertTokenizer({word: i for i, word in enumerate(words)})
    tokenizer.save_pretrained(folder)
    config = transformers.BertConfig(vocab_size=len(words), max_position_embeddings=128, **tiny)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def image_encoder(transformers, tiny, tmp_path_factory):
    """A classifier, whose file has no pooler."""
    folder = tmp_path_factory.mktemp("pictures")
    config = transformers.ViTConfig(image_size=16, patch_size=8, **tiny)
    transformers.ViTForImageClassification(config).save_pretrained(folder)
    transformers.ViTImageProcessorPil(size={"height": 16, "width": 16}).save_pretrained(folder)
    return folder


@pytest.fixture
def own_encoder(text_encoder, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(text_encoder, tmp_path / "encoder")


@pytest.fixture
def encoded(monkeypatch, transformers):
    """Every input that reaches a network."""
    from ldlkit.encoders import networks

    inputs, run = [], networks.run

    def spy(network, these, keep):
        inputs.extend(these)
        run(network, these, keep)

    monkeypatch.setattr(networks, "run", spy)
    return inputs
