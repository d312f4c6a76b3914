from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator

from mar_theory import DRBM
from mar_theory.replication.documents import family as documents
from mar_theory.study.identity import describe, fingerprint, key, remembered_keys


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"split": "validation"},
        {"dataset": "tdt"},
        {"options": {"skew": 0}},
        {"extras": ("clustering",)},
        {"params": {"n_components": 5}},
    ],
)
def test_every_part_of_a_run_enters_its_key(tiny_run, change):
    changed, remembered = replace(tiny_run, **change), remembered_keys()
    assert key(changed) != key(tiny_run)
    assert [*map(remembered, [tiny_run, changed])] == [key(tiny_run), key(changed)]


def test_remembered_keys_tell_apart_objects_that_print_alike(tiny_run):
    first, second = (replace(tiny_run, options={"weights": np.ones(2000)}) for _ in range(2))
    second.options["weights"][1000] = 2
    assert repr(first) == repr(second)
    remembered = remembered_keys()
    assert remembered(first) != remembered(second)


def test_spelling_does_not_enter_the_key(tiny_run):
    same = {"batch_size": DRBM().batch_size, "n_components": np.int64(4), "n_jobs": 7}
    assert key(tiny_run.with_params(same)) == key(tiny_run)
    assert key(tiny_run.with_params({"diversity": 1})) == key(
        tiny_run.with_params({"diversity": 1.0})
    )


@pytest.mark.parametrize("change", [{"version": -1}, {"estimator": partial(DRBM, batch_size=7)}])
def test_a_new_version_or_default_changes_the_key(tiny_run, monkeypatch, change):
    before = key(tiny_run)
    models = documents.FAMILY.models
    monkeypatch.setitem(models, "drbm", replace(models["drbm"], **change))
    assert key(tiny_run) != before


@pytest.mark.parametrize("change", [{"metrics_version": -1}, {"datasets": {"synthetic": -1}}])
def test_the_metrics_and_the_preprocessing_enter_the_key(tiny_run, monkeypatch, change):
    before = key(tiny_run)
    monkeypatch.setattr(documents, "FAMILY", replace(documents.FAMILY, **change))
    assert key(tiny_run) != before


def test_a_fingerprint_sees_counts_and_labels_but_not_storage():
    counts, labels = np.array([[1, 0], [2, 3]]), np.array(["a", "b"])
    reference = fingerprint([sparse.csr_array(counts), labels])
    assert fingerprint([sparse.csc_matrix(counts.astype(np.float32)), labels]) == reference
    assert fingerprint([sparse.csr_array(counts.T), labels]) != reference
    assert fingerprint([sparse.csr_array(counts), labels[::-1]]) != reference


class Released(BaseEstimator):
    def __init__(self, rate=0.1):
        self.rate = rate


class Extended(BaseEstimator):
    """`momentum=0` and `guard=0` behave as `Released` does."""

    def __init__(self, rate=0.1, momentum=0.0, guard=5):
        self.rate, self.momentum, self.guard = rate, momentum, guard


@pytest.fixture
def key_as(tiny_run, monkeypatch):
    """The key of a run with these parameters, when the family's model is `estimator`."""

    def keyed(estimator, formerly=(), **params):
        models = documents.FAMILY.models
        changes = {"estimator": estimator, "arguments": ["rate"], "formerly": dict(formerly)}
        monkeypatch.setitem(models, "drbm", replace(models["drbm"], **changes))
        return key(replace(tiny_run, params=params))

    return keyed


def test_a_later_argument_enters_the_key_only_away_from_its_default(key_as):
    assert key_as(Extended) == key_as(Extended, momentum=0) == key_as(Released)
    assert key_as(Extended, momentum=0.9) != key_as(Released)


def test_a_later_argument_that_is_on_by_default_keeps_old_keys_when_turned_off(key_as):
    assert key_as(Extended, {"guard": 0.0}, guard=0) == key_as(Released)
    assert key_as(Extended, {"guard": 0.0}) != key_as(Released)
    assert key_as(Extended, {"guard": 0.0}) == key_as(Extended, {"guard": 0.0}, guard=5)


def test_a_changed_default_changes_the_key_beside_later_arguments(key_as):
    assert key_as(partial(Extended, rate=0.2)) != key_as(Released)


@pytest.mark.parametrize("name", ["gaurd", "rate"])
def test_a_former_value_is_for_later_arguments_only(key_as, name):
    with pytest.raises(ValueError, match=name):
        key_as(Extended, {name: 0})


@dataclass(frozen=True)
class Penalty:
    exponent: float = 1.0

    def __call__(self, weights):
        return 0.0, np.zeros_like(weights)


def test_a_regulariser_object_is_keyed_by_its_class_and_fields(tiny_run):
    one, same, other = (tiny_run.with_params({"regularizer": Penalty(s)}) for s in (1.0, 1, 2))
    assert key(one) == key(same) != key(other)
    assert describe(one)["params"]["regularizer"] == {"Penalty": {"exponent": 1}}


def test_a_function_has_no_key(tiny_run):
    with pytest.raises(ValueError, match="frozen dataclass"):
        key(tiny_run.with_params({"regularizer": lambda weights: None}))
