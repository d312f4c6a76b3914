"""Experiments on where diversity pays in a well-trained RBM."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from mar_theory.replication.documents import tuned
from mar_theory.replication.documents.corpora import CORPORA, SYNTHETIC
from mar_theory.replication.documents.protocols import METHODS
from mar_theory.study.runs import Arm, Experiment

SMALL_SIZES = (5, 10)
# A number of hidden units too small for the classes, at which the regulariser matters most.
SCARCE_SIZE = 10
STEPS = (750, 1500, 3000, 6000)
SKEWS = (0, 0.6, 1.2, 1.8)

SKEWED = ("tdt", "reuters")
# A multiple of the protocol's range of λ, so that each regulariser's range holds the same pulls.
# Squared cosines and energy pull more weakly than angles do. The two divergences are sums over the
# pairs, not means.
REGULARIZER_SCALES = {
    "gamma": 1,
    "det": 1,
    "rms": 1,
    "omega": 1,
    "nearest": 1,
    "orthogonality": 10,
    "energy": 10,
    "logdet": 0.1,
    "von_neumann": 0.1,
}
REGULARIZER_SIZES = (SCARCE_SIZE, tuned.LARGEST_SMALL_SIZE)
# The score that diversity moves most. Where only one is reported, it is this.
MAIN_SCORE = "class_mean"


def _small() -> Iterator[Arm]:
    for size, dataset, method in product(SMALL_SIZES, CORPORA, METHODS):
        for score in tuned.RETRIEVAL_SCORES:
            yield tuned.arm(method, dataset, size, score)


def _training_time() -> Iterator[Arm]:
    """Every setting is chosen afresh for each length of training."""
    for steps, method in product(STEPS, METHODS):
        arm = tuned.arm(method, "reuters", SCARCE_SIZE, MAIN_SCORE)
        run = arm.run.with_params({"max_steps": steps})
        yield replace(arm, labels={**arm.labels, "steps": steps}, run=run)


def _skew() -> Iterator[Arm]:
    for skew, method in product(SKEWS, METHODS):
        arm = tuned.arm(method, SYNTHETIC, SCARCE_SIZE, MAIN_SCORE)
        run = replace(arm.run, options={"skew": skew})
        yield replace(arm, labels={**arm.labels, "skew": skew}, run=run)


def _regularizers() -> Iterator[Arm]:
    for size in REGULARIZER_SIZES:
        control, diverse = (tuned.arm(method, "reuters", size, MAIN_SCORE) for method in METHODS)
        yield replace(control, labels={**control.labels, "regularizer": "none"})
        for name, scale in REGULARIZER_SCALES.items():
            # The default is "det" here, and under that spelling its runs are the tuned DRBM's own.
            own = {} if name == "det" else {"regularizer": name}
            yield replace(
                diverse,
                labels={**diverse.labels, "regularizer": name},
                run=diverse.run.with_params(own),
                tuning=[tuned.rate_search(size), tuned.diversity_search(size, MAIN_SCORE, scale)],
            )


EXPERIMENTS = {
    "small": Experiment("Tuned RBM and DRBM with very few units", [*_small()]),
    "training-time": Experiment("The gain against the length of training", [*_training_time()]),
    "skew": Experiment("The gain against class skew, on the synthetic corpus", [*_skew()]),
    "regularizers": Experiment("Every regulariser, with equal budgets", [*_regularizers()]),
}
