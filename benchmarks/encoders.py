"""Encoding texts beside sentence-transformers' default `encode`, and encoding images.

It needs the `encoders` extra, and the tables in the folder that LDLKIT_TABLES names.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Table, run_process, sections
from PIL import Image

from ldlkit.encoders import ImageEmbedder, TextEmbedder

TEXTS = {"emobank_sentences.csv": "text", "convabuse_items.csv": "user", "books.csv": "title"}
MOST_TEXTS = 5000
MODEL = TextEmbedder().encoder

_READ = "import sys, pandas; texts = pandas.read_pickle(sys.argv[1]); "
THEIRS = _READ + (
    "from sentence_transformers import SentenceTransformer; "
    f"SentenceTransformer({MODEL!r}, local_files_only=True).encode(texts)"
)
OURS = _READ + "from ldlkit.encoders import TextEmbedder; TextEmbedder().fit_transform(texts)"


def texts_of(file):
    table = pd.read_csv(Path(os.environ["LDLKIT_TABLES"]) / file, nrows=MOST_TEXTS)
    return table[TEXTS[file]].dropna().tolist()


def empty_cache():
    os.environ["LDLKIT_CACHE"] = tempfile.mkdtemp(dir=scratch)


def seconds_and_result(function, rows):
    started = time.perf_counter()
    result = function(rows)
    return time.perf_counter() - started, result


def texts():
    from sentence_transformers import SentenceTransformer

    ours, theirs = TextEmbedder().fit(), SentenceTransformer(MODEL, local_files_only=True)
    columns = "Distinct", "sentence-transformers", "ldlkit", "faster by", "Largest difference"
    table = Table("Texts a second", "Table", "Texts", *columns)
    for file in TEXTS:
        empty_cache()
        ours.transform(["To warm up."]), theirs.encode(["To warm up."])
        rows = texts_of(file)
        slow, expected = seconds_and_result(theirs.encode, rows)
        quick, vectors = seconds_and_result(ours.transform, rows)
        rates = len(rows) / slow, len(rows) / quick, slow / quick
        table.row(file, len(rows), len(set(rows)), *rates, float(np.abs(vectors - expected).max()))


def processes():
    columns = "sentence-transformers", "ldlkit", "ldlkit again"
    table = Table("Seconds for a whole process", "Table", *columns)
    for file in list(TEXTS)[:2]:
        empty_cache()
        pd.to_pickle(texts_of(file), path := Path(scratch) / "texts.pickle")
        runs = (run_process(sys.executable, "-c", code, path) for code in (THEIRS, OURS, OURS))
        table.row(file, *(seconds for seconds, _ in runs))


def images():
    table = Table("Images a second", "Size", "First time", "Again")
    embedder, random = ImageEmbedder().fit(), np.random.default_rng(2027)
    for size in (32, 32), (4000, 3000):
        empty_cache()
        paths = [Path(scratch) / f"{size[0]}-{i}.jpg" for i in range(41)]
        for path in paths:
            Image.fromarray(random.integers(0, 256, (32, 32, 3), np.uint8)).resize(size).save(path)
        embedder.transform([paths.pop()])
        seconds = (seconds_and_result(embedder.transform, paths)[0] for _ in range(2))
        table.row("{} x {}".format(*size), *(len(paths) / each for each in seconds))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        empty_cache()
        sections(texts=texts, processes=processes, images=images)
