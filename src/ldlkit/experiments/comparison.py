"""The result of a comparison, and the statistics that follow from it."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ldlkit import metrics
from ldlkit._support.digits import score_text
from ldlkit._support.files import PathLike
from ldlkit._support.names import printable, resolve
from ldlkit.experiments import significance
from ldlkit.experiments.cells import OK, Outcome, Scoring
from ldlkit.experiments.significance import LEVEL, Friedman
from ldlkit.experiments.store import RESULT_FILE, Store
from ldlkit.training.splits import Split
from ldlkit.workflow.reductions import reduction_notes

VERDICTS = WIN, TIE, LOSS = "win", "tie", "loss"


@dataclass(frozen=True)
class ComparedSet:
    """One data set's part of a comparison."""

    size: str
    n_rows: int
    splits: list[Split]
    outcomes: dict[str, list[Outcome]]
    """For each model, the outcome of each split."""

    @property
    def test_ratio(self) -> float:
        n_train, n_test = np.sum([(len(train), len(test)) for train, test in self.splits], axis=0)
        return float(n_test / n_train)


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of `compare`.

    Tables have a row for each data set and a column for each model. A model that did not finish
    every split of a set has no score there. The `control` of a test is by default the first model.
    """

    sets: dict[str, ComparedSet]
    models: dict[str, str]
    """Each model's name, and how it was set up."""
    splitting: str
    """How the rows were split, in words."""
    scoring: Scoring
    version: str

    @property
    def measures(self) -> list[str]:
        return self.scoring.measures

    @cached_property
    def folds(self) -> pd.DataFrame:
        """A row for each data set, model and split, with its scores and how it ended."""
        return pd.DataFrame(
            {"data": name, "model": model, "split": split, "status": outcome.status}
            | {measure: outcome.scores.get(measure, np.nan) for measure in self.measures}
            | {"seconds": outcome.seconds, "chosen": outcome.chosen}
            | {"notes": " ".join(outcome.notes), "reduces_to": outcome.reduces_to}
            for name, part in self.sets.items()
            for model in self.models
            for split, outcome in enumerate(part.outcomes[model])
        )

    @property
    def failures(self) -> pd.DataFrame:
        """The cells that failed or ran out of time."""
        columns = ["data", "model", "split", "status", "notes"]
        return self.folds.loc[self.folds["status"] != OK, columns]

    @property
    def notes(self) -> list[str]:
        """How often a model equalled a simpler one, as tuning found no use for its own terms."""
        return notes_on_reductions(self.folds)

    def scores(self, data: str, measure: str) -> pd.DataFrame:
        """One set's scores, with a row for each split."""
        outcomes = self.sets[resolve(data, self.sets, "compared data set")].outcomes
        measure = resolve(measure, self.measures, "compared measure")
        return pd.DataFrame(
            {
                model: [outcome.scores.get(measure, np.nan) for outcome in outcomes[model]]
                for model in self.models
            }
        )

    def mean(self, measure: str) -> pd.DataFrame:
        rows = {name: self.scores(name, measure).mean(skipna=False) for name in self.sets}
        return pd.DataFrame(rows).T

    def std(self, measure: str) -> pd.DataFrame:
        """The standard deviation over the splits, as in `evaluate`."""
        with np.errstate(invalid="ignore"):  # KL without a floor can be infinite
            rows = {
                name: self.scores(name, measure).std(ddof=0, skipna=False) for name in self.sets
            }
        return pd.DataFrame(rows).T

    def verdicts(
        self,
        measure: str,
        control: str | None = None,
        *,
        corrected: bool = True,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """The control's "win", "tie" or "loss" against each other model, by paired t-tests.

        The verdict is "" where no test is possible, as with one split. The `corrected` test allows
        for the overlap of training sets; the plain one, common in papers, finds too much.
        """
        control, larger_is_better = self.control(control), metrics.get(measure).larger_is_better

        def verdict(ours: pd.Series, theirs: pd.Series, ratio: float) -> str:
            if len(ours) < 2 or not np.isfinite([ours, theirs]).all():
                return ""
            t, p_value = significance.paired_t_test(ours, theirs, ratio if corrected else 0)
            return TIE if p_value >= level else WIN if (t > 0) == larger_is_better else LOSS

        rows = {}
        for name, part in self.sets.items():
            scores = self.scores(name, measure)
            ours = scores.pop(control)
            rows[name] = {model: verdict(ours, scores[model], part.test_ratio) for model in scores}
        return pd.DataFrame(rows).T

    def win_tie_loss(
        self,
        measure: str,
        control: str | None = None,
        *,
        corrected: bool = True,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """On how many sets the control wins, ties and loses against each other model."""
        verdicts = self.verdicts(measure, control, corrected=corrected, level=level)
        return pd.DataFrame({verdict: (verdicts == verdict).sum() for verdict in VERDICTS})

    def wilcoxon(self, measure: str, control: str | None = None) -> pd.DataFrame:
        """Signed-rank tests of the control against each other model, over the sets both finished.

        `p_holm` allows for the number of tests.
        """
        means = self.mean(measure).replace(np.inf, np.nan)
        ours, rows = means.pop(self.control(control)), {}
        for model, theirs in means.items():
            both = ours.notna() & theirs.notna()
            rows[model] = both.sum(), *significance.wilcoxon(ours[both], theirs[both])
        table = pd.DataFrame(rows.values(), list(rows), ["n_sets", "statistic", "p_value"])
        return table.assign(p_holm=significance.holm(table["p_value"]))

    def friedman(self, measure: str, level: float = LEVEL) -> Friedman:
        """Friedman's test of the models that finished on every set."""
        larger_is_better = metrics.get(measure).larger_is_better
        return significance.friedman(self.mean(measure), larger_is_better, level)

    def control(self, name: str | None = None) -> str:
        """The model that others are tested against."""
        return resolve(name, self.models, "compared model") if name else next(iter(self.models))

    def save(self, folder: PathLike) -> None:
        """Store the result, so that this and every later release can `load` it."""
        store = Store(folder)
        sets = {
            name: asdict(part) | {"splits": store.write_splits(part.splits, part.n_rows)}
            for name, part in self.sets.items()
        }
        settings = {"splitting": self.splitting, "scoring": asdict(self.scoring)}
        store.write_result(
            {"version": self.version, **settings, "models": self.models, "sets": sets}
        )

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """The result in a folder that `compare` or `save` wrote."""
        store = Store(folder)
        stored = store.read_result()
        try:
            sets = {
                name: ComparedSet(
                    part["size"],
                    part["n_rows"],
                    store.read_splits(part["splits"]),
                    {
                        model: [Outcome(**cell) for cell in part["outcomes"][model]]
                        for model in stored["models"]
                    },
                )
                for name, part in stored["sets"].items()
            }
            settings = str(stored["splitting"]), Scoring(**stored["scoring"])
            return cls(sets, stored["models"], *settings, stored["version"])
        except (KeyError, TypeError, AttributeError, ValueError, EOFError):
            raise ValueError(f"{store.folder / RESULT_FILE} or its splits are damaged.") from None

    def __repr__(self) -> str:
        measure = self.measures[0]
        means = self.mean(measure).map(score_text).rename(index=printable, columns=printable)
        failed = f"\n{len(self.failures)} cells did not finish; see .failures."
        title = f"Mean {measure}; {self.splitting}."
        table = means.to_string() + failed * (not self.failures.empty)
        return "\n".join([title, table, *map(printable, self.notes)])


def notes_on_reductions(folds: pd.DataFrame) -> list[str]:
    """From the `folds` of one or more comparisons."""
    fits = folds[folds["status"] == OK].groupby("model", sort=False)["reduces_to"]
    return [note for name, each in fits for note in reduction_notes(str(name), each.tolist())]
