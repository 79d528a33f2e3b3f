from dataclasses import replace
from functools import partial

from ldlkit.estimators.base import TrainingSet
from ldlkit.simplex import one_hot, softmax


def toward_top(data: TrainingSet) -> TrainingSet:
    """With shares whose largest mean is at the likeliest top label; near misses count a little."""
    convert = partial(_converted, 0.5 * data.D.std(axis=1).mean() + 1e-12)
    sample = convert(data)
    if not data.whole:
        return sample
    whole = replace(data.whole, blocks=data.whole.blocks.map(convert), mean=sample.target.mean)
    return replace(sample, whole=whole)


def _converted(temperature: float, rows: TrainingSet) -> TrainingSet:
    tops = one_hot(rows.D.argmax(axis=1), rows.n_labels)
    return rows.with_target(shares=0.6 * tops + 0.4 * softmax(rows.D / temperature))
