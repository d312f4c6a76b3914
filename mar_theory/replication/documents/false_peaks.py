"""The experiment on what false peaks do to perplexity as K grows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from mar_theory.baselines.documents import BASELINES
from mar_theory.replication.documents import tuned
from mar_theory.replication.documents.corpora import CORPORA, PACKAGE
from mar_theory.replication.documents.evaluation import ORDERED_PERPLEXITY
from mar_theory.replication.documents.protocols import SIZES
from mar_theory.study.runs import Arm, Experiment, Run, Tuning, grid

WITH_JUMPS, WITHOUT_JUMPS = "RBM with jumps", "RBM without jumps"
DOCNADE = BASELINES["docnade"]
# DocNADE chooses its rate at this size, for all sizes.
DOCNADE_TUNED_SIZE = 100


def _arms() -> Iterator[Arm]:
    """The two RBMs have the settings that were chosen for the one that jumps."""
    rate = Tuning(
        grid(**DOCNADE.grid),
        "perplexity",
        at={"n_components": DOCNADE_TUNED_SIZE},
        ladders=DOCNADE.ladders,
        extras=(ORDERED_PERPLEXITY,),
        minimize=True,
    )
    for dataset, size in product(CORPORA, SIZES):
        jumping = replace(tuned.arm("RBM", dataset, size, "perplexity"), seeds=(0,))
        yield replace(jumping, labels={"method": WITH_JUMPS, "K": size})
        yield Arm(
            {"method": WITHOUT_JUMPS, "K": size},
            jumping.run.with_params({"peak_jumps": False}),
            jumping.seeds,
            [_with_jumps(search) for search in jumping.tuning],
        )
        run = Run(PACKAGE, dataset, "docnade", {"n_components": size}, extras=rate.extras)
        yield Arm({"method": DOCNADE.title, "K": size}, run, (0,), [rate])


def _with_jumps(search: Tuning) -> Tuning:
    return replace(search, at={**search.at, "peak_jumps": "auto"})


EXPERIMENTS = {
    "false-peaks": Experiment("Perplexity with and without jumps, and DocNADE's", [*_arms()]),
}
