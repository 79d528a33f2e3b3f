import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from ldlkit.encoders import ImageEmbedder, TextEmbedder
from ldlkit.encoders.cache import Cache

VALUES = {bytes([i]): bytes([i]) * 100 for i in range(200)}


@pytest.mark.parametrize("seed", range(30))
def test_a_damaged_cache_gives_nothing_wrong_and_heals(seed):
    cache, random = Cache("any"), np.random.default_rng(seed)
    cache.put(VALUES)
    content = np.fromfile(cache.path, np.uint8)
    if seed % 3:
        content[random.integers(len(content), size=300)] = random.integers(256, size=300)
    content[: random.integers(len(content)) if seed % 3 == 0 else None].tofile(cache.path)
    assert cache.get(VALUES).items() < VALUES.items()
    cache.put(VALUES)
    assert cache.get(VALUES) == VALUES


def test_a_changed_value_counts_as_absent():
    cache = Cache("any")
    cache.put({b"a": b"1", b"b": b"2"})
    with closing(sqlite3.connect(cache.path)) as database, database:
        database.execute("UPDATE results SET value = ?", [b"2"])
    assert cache.get([b"a", b"b"]) == {b"b": b"2"}


def test_each_text_is_encoded_once_and_not_kept(text_encoder, encoded, embeddings):
    embedder = TextEmbedder(text_encoder).fit()
    first = embedder.transform(["secret", "two", " secret "])
    second = embedder.transform(["three", "secret"])
    assert sorted(encoded) == ["secret", "three", "two"]
    assert np.array_equal(first[0], second[1])
    assert not any(b"secret" in path.read_bytes() for path in embeddings.iterdir())


def test_images_go_by_content_and_not_by_name(image_encoder, encoded, tmp_path):
    embedder = ImageEmbedder(image_encoder, tmp_path).fit()
    for name in "a.png", "b.png":
        Image.new("RGB", (5, 5), "red").save(tmp_path / name)
    before = embedder.transform(["a.png", "b.png"])
    assert len(encoded) == 1
    Image.new("RGB", (9, 9), "blue").save(tmp_path / "a.png")
    assert not np.allclose(embedder.transform(["a.png"]), before[0], atol=0.01)


def test_workers_share_the_work(text_encoder, encoded):
    embedder, texts = TextEmbedder(text_encoder).fit(), [f"text {i}" for i in range(60)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(embedder.transform, [texts] * 4))
    assert len(encoded) == 60
    assert all(np.array_equal(each, results[0]) for each in results)


def test_without_a_cache_the_run_still_shares_its_vectors(text_encoder, encoded, embeddings):
    embeddings.parent.touch()
    with pytest.warns(UserWarning, match="Cannot write to .* LDLKIT_CACHE") as caught:
        vectors = [TextEmbedder(text_encoder).fit_transform(["one"]) for _ in range(2)]
    assert (encoded, len(caught)) == (["one"], 1)
    assert np.array_equal(*vectors)


def test_a_second_run_imports_no_framework(text_encoder):
    first = TextEmbedder(text_encoder).fit_transform(["one"])[0, 0]
    code = (
        "import sys; from ldlkit.encoders import TextEmbedder; "
        "print(TextEmbedder(sys.argv[1]).fit_transform(['one'])[0, 0], 'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, os.fspath(text_encoder)])
    assert printed.decode().split() == [str(first), "False"]
