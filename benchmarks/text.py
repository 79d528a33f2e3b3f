"""Whole commands on text. The tables are in the folder LDLKIT_TABLES.

python benchmarks/text.py [speed] [accuracy] [growth]

`accuracy` needs the encoders extra.
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from harness import Table, run_process, sections

TABLES = Path(os.environ["LDLKIT_TABLES"])
SETS = {
    "EmoBank": (TABLES / "emobank_ratings.csv", TABLES / "emobank_sentences.csv", "V", "text"),
    "ConvAbuse": (
        TABLES / "convabuse_votes.csv",
        TABLES / "convabuse_items.csv",
        "severity",
        "user",
    ),
}
LDLKIT = sys.executable, "-m", "ldlkit"


def answer_of(*command):
    """Seconds, and the JSON that it printed."""
    with TemporaryDirectory() as folder:
        seconds, _ = run_process(*command, output=(output := Path(folder, "output")))
        return seconds, json.loads(output.read_text())


def evaluate(name, *options):
    """Seconds, and the KL of the model and of the constant predictor."""
    votes, items, vote, text = SETS[name]
    roles = "--item", "id", "--vote", vote, "--features", text, "--split", "split"
    seconds, answer = answer_of(
        *LDLKIT, "evaluate", votes, "--join", items, *roles, *options, "--json"
    )
    return seconds, [f"{scores['kl']['mean']:.4f}" for scores in answer["scores"].values()]


def speed():
    table = Table(
        "Beside a scikit-learn script", "set", "seconds", "KL", "its seconds", "its KL", "faster by"
    )
    evaluate("ConvAbuse")  # compiles
    for name, arguments in SETS.items():
        ours, (kl, *_) = evaluate(name)
        script = Path(__file__).with_name("text_script.py")
        theirs, their_kl = answer_of(sys.executable, script, *arguments)
        table.row(name, ours, kl, theirs, f"{their_kl:.4f}", theirs / ours)


def accuracy():
    variants = {
        "constant": ["--model", "mean"],
        "sa-bfgs": ["--model", "sa-bfgs"],
        "ldlsf": ["--model", "ldlsf"],
        "auto": [],
        "auto with MiniLM": ["--encoder", "sentence-transformers/all-MiniLM-L6-v2"],
    }
    table = Table("Test KL", "set", *variants)
    for name in SETS:
        table.row(name, *(evaluate(name, *options)[1][0] for options in variants.values()))


def growth():
    """Each text joins two of EmoBank's sentences, and has five votes drawn from theirs."""
    votes, items, vote, text = SETS["EmoBank"]
    votes, sentences = pd.read_csv(votes), pd.read_csv(items, index_col="id")[text].dropna()
    counts = pd.crosstab(votes["id"], votes[vote]).reindex(sentences.index).dropna()
    texts, random = sentences[counts.index].to_numpy(), np.random.default_rng(0)
    table = Table("Fit of 30 words a text", "texts", "seconds", "peak MB", "file MB")
    with TemporaryDirectory() as folder:
        data, model = Path(folder, "texts.csv"), Path(folder, "model.ldl")
        for n_texts in 25_000, 100_000:
            first, second = random.integers(len(texts), size=(2, n_texts))
            both = counts.to_numpy()[first] + counts.to_numpy()[second]
            shares = pd.DataFrame(random.multinomial(5, both / both.sum(axis=1, keepdims=True)))
            shares.assign(text=texts[first] + " " + texts[second]).to_csv(data, index=False)
            cost = run_process(*LDLKIT, "fit", data, "--labels", "0..4", "--output", model)
            table.row(f"{n_texts:,}", *cost, model.stat().st_size / 2**20)


if __name__ == "__main__":
    sections(speed=speed, accuracy=accuracy, growth=growth)
