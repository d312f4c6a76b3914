"""Runs and experiments. All of it is plain data: nothing here trains."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Literal, NamedTuple

SEEDS = (0, 1, 2)
Params = Mapping[str, Any]


@dataclass(frozen=True)
class Run:
    """One fit and its evaluation.

    `family` is the import path of a package whose module `family` defines `FAMILY`. A worker
    imports it from its own installation, and so needs nothing but the run.

    `params` go to the estimator. `options` change the data, as a smaller training set does.
    `extras` name costly measurements that only some runs need. On the "validation" split the
    family holds out part of the training data, and never touches the test set.
    """

    family: str
    dataset: str
    model: str
    params: Params = field(default_factory=dict)
    options: Params = field(default_factory=dict)
    extras: tuple[str, ...] = ()
    split: Literal["test", "validation"] = "test"
    seed: int = 0

    @property
    def family_name(self) -> str:
        """The family as records and commands name it: the last part of its import path."""
        return self.family.rpartition(".")[2]

    def with_params(self, params: Params) -> "Run":
        return replace(self, params={**self.params, **params})

    def __str__(self) -> str:
        settings = ", ".join(f"{k}={v}" for k, v in {**self.params, **self.options}.items())
        return f"{self.model}({settings}) on {self.dataset}/{self.split}, seed {self.seed}"


class Tried(NamedTuple):
    candidate: Params
    merit: float


@dataclass(frozen=True)
class Tuning:
    """Choose the candidate with the highest `score` on the validation split, averaged over `seeds`.

    The earliest candidate wins a tie, and one that diverges on any seed scores worst. `at` holds
    parameters that apply during the search only, so that several arms can share one search: a rate
    chosen at λ = 0, or a λ chosen at one size. `options` does the same for the data set's options.

    `ladders` hold further values of numeric settings. The search goes on until the rung below and
    the rung above its best candidate have been tried, so that no grid's edge decides the choice.
    With a `margin`, it also tries the rungs beside every candidate that scores within that much of
    the best. It then crosses a flat stretch, where noise would pass for a peak.

    With no `candidates`, the search starts from what an earlier one chose for the settings on its
    `ladders`. A choice made on cheap runs can so be confirmed on costly ones. The trials measure
    `extras` too. With `minimize`, the lowest score is the best, as for a perplexity.
    """

    candidates: Sequence[Params]
    score: str
    at: Params = field(default_factory=dict)
    ladders: Mapping[str, Sequence[float]] = field(default_factory=dict)
    seeds: Sequence[int] = (0,)
    margin: float | None = None
    extras: tuple[str, ...] = ()
    minimize: bool = False
    options: Params = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.seeds:
            raise ValueError("a search needs at least one seed")
        if not self.candidates and not self.ladders:
            raise ValueError("a search needs candidates, or ladders to climb")
        if self.margin is not None and not self.margin >= 0:
            raise ValueError(f"margin must be zero or more, got {self.margin}")

    def first_candidates(self, run: Run) -> list[Params]:
        return list(self.candidates) or [{name: run.params[name] for name in self.ladders}]

    def trials(self, run: Run, candidate: Params) -> list[Run]:
        tried = run.with_params(self.at).with_params(candidate)
        options = {**run.options, **self.options}
        tried = replace(tried, split="validation", extras=self.extras, options=options)
        return [replace(tried, seed=seed) for seed in self.seeds]

    def merit(self, scores: Sequence[Mapping[str, float]]) -> float:
        """A candidate's mean score, signed so that higher is better. A diverged trial has none."""
        if not all(scores):
            return -math.inf
        mean = fmean(each[self.score] for each in scores)
        return -mean if self.minimize else mean

    def best(self, tried: Sequence[Tried]) -> Params:
        return max(tried, key=lambda each: each.merit).candidate

    def untried(self, tried: Sequence[Tried]) -> list[Params]:
        """The candidates to try next. The search is over when there are none."""
        highest = max(each.merit for each in tried)
        if self.margin is None and highest > -math.inf:
            leaders = [self.best(tried)]
        else:
            # While every candidate has diverged, all of them tie, and the search widens.
            lowest = highest - (self.margin or 0)
            leaders = [each.candidate for each in tried if each.merit >= lowest]
        known = [each.candidate for each in tried]
        found: list[Params] = []
        for candidate in itertools.chain.from_iterable(map(self.neighbours, leaders)):
            if candidate not in known and candidate not in found:
                found.append(candidate)
        return found

    def neighbours(self, candidate: Params) -> list[Params]:
        """The candidates one rung away, in one setting."""
        found: list[Params] = []
        for name, rungs in self.ladders.items():
            below = sorted(rung for rung in rungs if rung < candidate[name])[-1:]
            above = sorted(rung for rung in rungs if rung > candidate[name])[:1]
            found += [{**candidate, name: rung} for rung in below + above]
        return found


@dataclass(frozen=True)
class Arm:
    """One cell of a table: a run, repeated over seeds, after each `tuning` in turn.

    `labels` become columns of the experiment's results.
    """

    labels: Params
    run: Run
    seeds: Sequence[int] = SEEDS
    tuning: Sequence[Tuning] = ()


@dataclass(frozen=True)
class Experiment:
    """A list of arms."""

    summary: str
    arms: Sequence[Arm]


def half_decades(low: float, high: float) -> tuple[float, ...]:
    """The numbers …, 0.1, 0.3, 1, 3, 10, … from `low` to `high`."""
    rungs = (float(f"{digit}e{power}") for power in range(-9, 9) for digit in (1, 3))
    return tuple(rung for rung in rungs if low <= rung <= high)


def grid(**values: Iterable[Any]) -> list[dict[str, Any]]:
    """Every combination of the values, the last name varying fastest."""
    return [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())]
