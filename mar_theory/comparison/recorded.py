"""`mar.results`: the article's records as data frames, in shares and radians."""

import math
from typing import Any

import pandas as pd

from mar_theory.locations import results_folder
from mar_theory.replication.catalogue import CATALOGUE
from mar_theory.replication.units import DEGREES, PERCENTAGES
from mar_theory.study.frames import frame
from mar_theory.study.planning import Outcome, plan
from mar_theory.study.records import Records
from mar_theory.study.runs import Experiment


def results(name: str | None = None, *, trials: bool = False) -> pd.DataFrame:
    """The recorded runs of an experiment such as "documents.k25". Without a name, list them.

    There is a row for each cell and seed. The columns are `dataset`, the cell's labels (such as
    `protocol`, `method` and `K`), `model`, `seed`, the scores and details, `params` (the model's
    arguments), `chosen` (those that tuning set) and `cpu_seconds`. Scores are shares and angles are
    in radians, as from `compare`. With `trials`, the rows are the validation runs behind the
    choices, and `candidate` tells them apart. Nothing is trained or downloaded.
    """
    if name is None:
        summaries = [
            (key, experiment.summary) for key, experiment in CATALOGUE.experiments().items()
        ]
        return pd.DataFrame(summaries, columns=["name", "summary"])
    planned = plan([_lookup(name)], Records(results_folder()))
    if planned.missing:
        raise ValueError(
            f"{results_folder()} lacks runs of {name}: train them with `mar-theory study {name}`"
        )
    outcomes = planned.trials if trials else planned.final
    if not outcomes:
        raise ValueError(f"{name} tunes nothing, so it has no trials")
    runs = frame(outcomes, ()).drop(columns=["recorded", "at_ladder_end"])
    labels = list(dict.fromkeys(label for outcome in outcomes for label in outcome.arm.labels))
    if trials:
        runs["candidate"] = [_candidate(trial, outcomes) for trial in outcomes]
        labels.append("candidate")
    for names, unit in ((PERCENTAGES, 0.01), (DEGREES, math.pi / 180)):
        for column in runs.columns.intersection(names).difference(labels):
            runs[column] = [_scaled(value, unit) for value in runs[column]]
    first, last = ["dataset", *labels, "model", "seed"], ["params", "chosen", "cpu_seconds"]
    return runs[[*first, *runs.columns.drop([*first, *last]), *last]]


def _candidate(trial: Outcome, trials: list[Outcome]) -> str:
    """What the trial tried, and what tells its search from another over the same settings."""
    peers = [
        other.run.params
        for other in trials
        if other.arm is trial.arm and other.chosen.keys() == trial.chosen.keys()
    ]
    varying = {k: v for k, v in trial.run.params.items() if any(p.get(k) != v for p in peers)}
    return ", ".join(f"{k}={v}" for k, v in {**trial.chosen, **varying}.items())


def _lookup(name: str) -> Experiment:
    if not isinstance(name, str):
        raise TypeError(f'name must be a string such as "documents.k25"; got {name!r}')
    found = CATALOGUE.experiments(name)
    if name not in found:
        raise ValueError(f"{name} is a family of experiments: choose from {', '.join(found)}")
    return found[name]


def _scaled(value: Any, unit: float) -> Any:
    """A number or a list of them in another unit, without the product's last noisy digits."""
    if isinstance(value, list):
        return [_scaled(item, unit) for item in value]
    return math.nan if value is None else float(f"{value * unit:.10g}")
