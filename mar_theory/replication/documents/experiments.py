"""The experiments behind the paper's tables and figures."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from mar_theory.baselines.documents import BASELINES
from mar_theory.replication.documents import causes, false_peaks, printed, questions, tuned
from mar_theory.replication.documents.corpora import CORPORA, PACKAGE, SYNTHETIC
from mar_theory.replication.documents.protocols import METHODS, PRINTED, SIZES, TUNED
from mar_theory.study.runs import SEEDS, Arm, Experiment, Run, Tuning, grid

SENSITIVITY_SIZE = 100
TUNED_SENSITIVITY_GRID = (0, 0.01, 0.1, 1, 10, 100)
TOPICS_SIZE = printed.MAIN_SIZE
PLANTED_SIZE = 20

_SCORES = ("clustering", "own_metric")


def _by_size(size: int) -> Iterator[Arm]:
    for dataset, method in product(CORPORA, METHODS):
        for score in printed.scores_at(method, size):
            yield printed.arm(method, dataset, size, score=score)
    for dataset, method, score in product(CORPORA, METHODS, tuned.scores_at(size)):
        yield tuned.arm(method, dataset, size, score)


def _size_choice() -> Iterator[Arm]:
    """Each size's validation score. The searches have made most of these runs already."""
    for dataset, method, size in product(CORPORA, METHODS, SIZES):
        arm = printed.arm(method, dataset, size, printed.SHORT)
        yield replace(arm, run=printed.trial(method, dataset, size), seeds=(0,))
        held_out = replace(tuned.run(method, dataset, size), split="validation")
        for score in ("precision", "clustering"):
            if score in tuned.scores_at(size):
                yield replace(tuned.arm(method, dataset, size, score), run=held_out, seeds=(0,))


def _rivals() -> Iterator[Arm]:
    """Each chooses its main setting at the smallest size, then its size, then the setting again."""
    size = Tuning(grid(n_components=SIZES[:3]), "precision", ladders={"n_components": SIZES})
    for name, rival in BASELINES.items():
        setting = Tuning(grid(**rival.grid), "precision", ladders=rival.ladders)
        tuning = [setting] if rival.grid else []
        if "n_components" in rival().get_params():
            tuning = [replace(setting, at={"n_components": SIZES[0]}), size, setting]
        for dataset in CORPORA:
            run = Run(PACKAGE, dataset, name, extras=_SCORES)
            yield Arm({"method": rival.title}, run, tuning=tuning)


def _sensitivity() -> Iterator[Arm]:
    """The printed curve is the scan's, on validation data. Nothing is chosen from the tuned one."""
    size = SENSITIVITY_SIZE
    for dataset in CORPORA:
        run = printed.trial(printed.SOLVER_ALONE, dataset, size)
        yield Arm({"protocol": PRINTED, "diversity": 0}, run, (0,))
        for diversity in printed.SCANS[size]:
            run = printed.trial("DRBM", dataset, size, diversity=diversity)
            yield Arm({"protocol": PRINTED, "diversity": diversity}, run, (0,))
    for dataset, diversity in product(CORPORA, TUNED_SENSITIVITY_GRID):
        yield Arm(
            {"protocol": TUNED, "diversity": diversity},
            tuned.run("DRBM", dataset, size).with_params({"diversity": diversity}),
            tuning=[tuned.rate_search(size)],
        )


def _topics() -> Iterator[Arm]:
    for method in METHODS:
        yield printed.arm(method, "20news", TOPICS_SIZE)
    yield tuned.arm("RBM", "20news", TOPICS_SIZE, "precision")
    # Weight decay changes the top words too, so the DRBM must have the RBM's.
    diverse = tuned.added_arm("20news", TOPICS_SIZE, "precision")
    yield replace(diverse, run=replace(diverse.run, extras=("topics",)))


def _planted() -> Iterator[Arm]:
    """No tuning, and as many components as there are planted topics."""
    runs = {method: tuned.run(method, SYNTHETIC, PLANTED_SIZE) for method in METHODS}
    for name in ("lda", "dpp-lda", "pytm", "lida", "docnade", "lsa"):
        params = {"n_components": PLANTED_SIZE}
        runs[BASELINES[name].title] = Run(PACKAGE, SYNTHETIC, name, params)
    for method, run in runs.items():
        seeds = tuned.seeds_at(PLANTED_SIZE) if method in METHODS else SEEDS
        yield Arm({"method": method}, replace(run, extras=("planted",)), seeds)


EXPERIMENTS = {
    "corpora": Experiment(
        "Table 1, chance precision and unigram perplexity",
        [Arm({}, Run(PACKAGE, name, "bow", extras=("corpus",)), (0,)) for name in CORPORA],
    ),
    **{
        f"k{size}": Experiment(f"RBM and DRBM at K = {size}, printed and tuned", [*_by_size(size)])
        for size in SIZES
    },
    "size-choice": Experiment("The K of RBM and DRBM in Tables 6 and 10", [*_size_choice()]),
    "rivals": Experiment("The other rows of Tables 6 and 10, and two controls", [*_rivals()]),
    "sensitivity": Experiment("Figure 2: precision against λ", [*_sensitivity()]),
    "topics": Experiment("Table 14: top words on 20-News", [*_topics()]),
    "planted": Experiment("Planted topics recovered, on the synthetic corpus", [*_planted()]),
    **causes.EXPERIMENTS,
    **questions.EXPERIMENTS,
    **false_peaks.EXPERIMENTS,
}
