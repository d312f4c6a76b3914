"""What makes two runs the same: resolved parameters, seed, split and versions."""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from mar_theory.study.families import family
from mar_theory.study.runs import Run
from mar_theory.study.scoring import seeded

# A description has its own field for the seed. Threads and verbosity change no result.
_NOT_SETTINGS = ("random_state", "n_jobs", "verbose")


def build_estimator(run: Run) -> Any:
    """The run's estimator, seeded, on one thread: runs are parallel with each other instead."""
    return seeded(family(run.family).models[run.model].estimator(**run.params), run.seed)


def describe(run: Run) -> dict[str, Any]:
    """The run with every default filled in, so that a changed default changes the key."""
    members = family(run.family)
    return {
        "family": run.family_name,
        "dataset": run.dataset,
        "model": run.model,
        "split": run.split,
        "seed": run.seed,
        "params": _keyed_settings(run),
        "options": _canonical(run.options),
        "extras": sorted(run.extras),
        "versions": {
            "algorithm": members.models[run.model].version,
            "preprocessing": members.datasets[run.dataset],
            "metrics": members.metrics_version,
        },
    }


def settings(run: Run) -> dict[str, Any]:
    """Every setting of the run's estimator, as JSON data."""
    return _settings(build_estimator(run))


def digest(description: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:16]


def key(run: Run) -> str:
    return digest(describe(run))


def remembered_keys() -> Callable[[Run], str]:
    """A `key` that resolves each run's settings once for all its seeds, however often it is asked.

    Resolving them takes most of a plan's time, and the arms of a plan share most of their trials.
    """
    described: dict[str, dict[str, Any]] = {}

    def remembered(run: Run) -> str:
        values = [*run.params.values(), *run.options.values()]
        if not all(isinstance(value, str | int | float | None) for value in values):
            return key(run)  # An object's repr need not show all that it holds.
        spelling = repr(dataclasses.replace(run, seed=0))
        if spelling not in described:
            described[spelling] = describe(run)
        return digest({**described[spelling], "seed": run.seed})

    return remembered


def fingerprint(arrays: Iterable[Any]) -> str:
    """Hash the shapes of dense or sparse arrays, and the values of those that hold whole numbers.

    Derived real features differ in their last bits between machines, so for them the shape stands
    in, beside the labels.
    """
    hashed = hashlib.sha256()
    for array in arrays:
        hashed.update(repr(tuple(map(int, np.shape(array)))).encode())
        parts = [np.asarray(array)]
        if sparse.issparse(array):
            rows = sparse.csr_array(array).sorted_indices()
            parts = [rows.data, rows.indices, rows.indptr]
        if parts[0].dtype.kind in "OU":
            hashed.update("\0".join(map(str, parts[0].flat)).encode())
        elif np.all(parts[0] % 1 == 0):
            for part in parts:
                hashed.update(part.astype("<i8").tobytes())
    return hashed.hexdigest()[:16]


def _keyed_settings(run: Run) -> dict[str, Any]:
    """The settings, less the later arguments that leave the model as it was before them."""
    model, resolved = family(run.family).models[run.model], settings(run)
    later = resolved.keys() - set(model.arguments)
    if unknown := model.formerly.keys() - later:
        raise ValueError(f"`formerly` names {min(unknown)}, which {run.model} did not gain later")
    if not later:
        return resolved
    before = _settings(model.estimator()) | _canonical(model.formerly)
    return {k: v for k, v in resolved.items() if k not in later or v != before[k]}


def _settings(estimator: Any) -> dict[str, Any]:
    params = estimator.get_params(deep=False)
    return _canonical({k: v for k, v in params.items() if k not in _NOT_SETTINGS})


def _canonical(value: Any) -> Any:
    """JSON data in which equal settings are spelt alike: 1 and 1.0, a tuple and a list."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {name: _canonical(value[name]) for name in sorted(value)}
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(f"{value:.12g}")
    if isinstance(value, type):
        return value.__name__
    if hasattr(value, "get_params"):
        return {type(value).__name__: _settings(value)}
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {type(value).__name__: _canonical(fields)}
    if callable(value):
        raise ValueError(f"{value!r} cannot be recorded: write it as a frozen dataclass")
    return value
