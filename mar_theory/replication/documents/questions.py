"""Experiments on where diversity pays in a well-trained RBM.

In "small", as in the paper's tables, the two models have separate searches of equal size, so they
can differ in weight decay and chains too. In the others the DRBM is the tuned RBM with a
regulariser added, so they differ in λ alone.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from mar_theory.replication.documents import tuned
from mar_theory.replication.documents.corpora import CORPORA, SYNTHETIC
from mar_theory.replication.documents.protocols import METHODS, SIZES
from mar_theory.study.runs import Arm, Experiment

SMALL_SIZES = (5, 10)
# The paper's two largest sizes are left out, to save time.
ADDED_SIZES = (*SMALL_SIZES, *SIZES[:3])
# A number of hidden units too small for the classes, at which the regulariser matters most.
SCARCE_SIZE = 10
STEPS = (750, 1500, 3000, 6000)
SKEWS = (0, 0.6, 1.2, 1.8)
# To save time, the settings are chosen at one length of training and at one skew.
SEARCHED_STEPS, SEARCHED_SKEW = 3000, 1.2
# The corpus on whose validation data the regulariser helps at both of `REGULARIZER_SIZES`.
FAVOURABLE_CORPUS = "tdt"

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


def _pair(dataset: str, size: int, score: str = MAIN_SCORE) -> tuple[Arm, Arm]:
    return tuned.arm("RBM", dataset, size, score), tuned.added_arm(dataset, size, score)


def _added() -> Iterator[Arm]:
    for size, dataset, score in product(ADDED_SIZES, CORPORA, tuned.RETRIEVAL_SCORES):
        yield from _pair(dataset, size, score)
    for dataset in CORPORA:
        yield from _pair(dataset, SIZES[0], "clustering")


def _training_time() -> Iterator[Arm]:
    for steps, arm in product(STEPS, _pair(FAVOURABLE_CORPUS, SCARCE_SIZE)):
        yield Arm(
            {**arm.labels, "steps": steps},
            arm.run.with_params({"max_steps": steps}),
            arm.seeds,
            [replace(each, at={**each.at, "max_steps": SEARCHED_STEPS}) for each in arm.tuning],
        )


def _skew() -> Iterator[Arm]:
    for skew, arm in product(SKEWS, _pair(SYNTHETIC, SCARCE_SIZE)):
        yield Arm(
            {**arm.labels, "skew": skew},
            replace(arm.run, options={"skew": skew}),
            arm.seeds,
            [replace(each, options={"skew": SEARCHED_SKEW}) for each in arm.tuning],
        )


def _regularizers() -> Iterator[Arm]:
    for size in REGULARIZER_SIZES:
        arms = {"none": tuned.arm("RBM", FAVOURABLE_CORPUS, size, MAIN_SCORE)} | {
            name: tuned.added_arm(FAVOURABLE_CORPUS, size, MAIN_SCORE, name, scale)
            for name, scale in REGULARIZER_SCALES.items()
        }
        for name, arm in arms.items():
            yield replace(arm, labels={**arm.labels, "regularizer": name})


EXPERIMENTS = {
    "small": Experiment("Tuned RBM and DRBM with very few units", [*_small()]),
    "added": Experiment("The regulariser added to the tuned RBM's own settings", [*_added()]),
    "training-time": Experiment("The gain against the length of training", [*_training_time()]),
    "skew": Experiment("The gain against class skew, on the synthetic corpus", [*_skew()]),
    "regularizers": Experiment("Every regulariser, with equal budgets", [*_regularizers()]),
}
