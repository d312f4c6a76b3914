"""Experiments on why the printed RBM fails, and on what cures it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from mar_theory.replication.documents import printed
from mar_theory.replication.documents.corpora import CORPORA
from mar_theory.replication.documents.printed import FULL, MAIN_SIZE, SHORT, SOLVER_ALONE
from mar_theory.replication.documents.protocols import METHODS, SIZES, STATED
from mar_theory.study.runs import Arm, Experiment, Params, Tuning, grid, half_decades

# The corpus of the paper's largest gains.
MAIN_CORPUS = "tdt"
EPOCHS = (1, 3, 10, 30, 100, 200, 500, 1000)
FREQUENCY_BIASES = {"visible_bias_init": "frequency"}
WITH_BIASES = "RBM, biases initialised"
WITH_TANGENT = "DRBM, tangent step"

UNCHANGED = "nothing"
BIASES_CHANGED = "biases initialised"
WEIGHTS_CHANGED = "100-fold initial weights"
SOLVER_CHANGED = "alternating solver"
# Changes to the short run of the printed RBM.
CHANGES: dict[str, Params] = {
    UNCHANGED: {},
    BIASES_CHANGED: FREQUENCY_BIASES,
    WEIGHTS_CHANGED: {"init_scale": 0.1},
    SOLVER_CHANGED: {"solver": "alternating"},
    "shuffled minibatches": {"shuffle": True},
    "exact bias gradient": {"hidden_bias_gradient": "exact"},
    "persistent chains": {"persistent": True},
    "weight decay": {"weight_decay": 6e-5},
    "no momentum": {"momentum": 0},
    "three times the epochs": {"max_iter": 3 * printed.LENGTHS[SHORT]["max_iter"]},
    "1,000 minibatches": {**printed.LENGTHS[FULL], "max_steps": STATED["max_iter"]},
}

STEPS = {"printed": {"radial_part": True}, "tangent": {"radial_part": False}}
# The tangent step does not stall where the printed one does, so the map goes beyond the scans. It
# leaves out the largest size, at which the scan is coarse.
MAPPED = {size: half_decades(1e-4, 1) for size in SIZES[:3]} | {200: printed.SCANS[200]}


def _relabelled(arm: Arm, **labels: object) -> Arm:
    return replace(arm, labels={**arm.labels, **labels})


def _changed(arm: Arm, params: Params) -> Arm:
    return replace(arm, run=arm.run.with_params(params))


def _solver() -> Iterator[Arm]:
    for dataset, size in product(CORPORA, SIZES[:3]):
        yield printed.arm(SOLVER_ALONE, dataset, size, FULL if size == MAIN_SIZE else SHORT)


def _short_runs() -> Iterator[Arm]:
    for dataset, size, method in product(CORPORA, printed.FULL_LENGTH_SIZES, METHODS):
        yield printed.arm(method, dataset, size, SHORT)
    for dataset in CORPORA:
        yield printed.arm(SOLVER_ALONE, dataset, MAIN_SIZE, SHORT)


def _trajectory() -> Iterator[Arm]:
    """The rate is constant, so a run that stops earlier is the beginning of the full one."""
    arms = {
        method: printed.arm(method, MAIN_CORPUS, MAIN_SIZE, FULL)
        for method in (*METHODS, SOLVER_ALONE)
    }
    arms[WITH_BIASES] = _changed(arms["RBM"], FREQUENCY_BIASES)
    for (method, arm), epochs in product(arms.items(), EPOCHS):
        stopped = replace(_changed(arm, {"max_iter": epochs}), seeds=(0,))
        yield _relabelled(stopped, method=method, epochs=epochs)


def _collapse() -> Iterator[Arm]:
    for (change, params), dataset in product(CHANGES.items(), CORPORA):
        arm = _changed(printed.arm("RBM", dataset, MAIN_SIZE, SHORT), params)
        yield _relabelled(replace(arm, seeds=(0, 1)), change=change)


def _fresh_search(diversities: Sequence[float]) -> Tuning:
    return replace(
        printed.scan(MAIN_SIZE),
        candidates=grid(diversity=diversities),
        ladders={"diversity": diversities},
        seeds=(0,),
    )


def _biases() -> Iterator[Arm]:
    """λ is searched afresh, and further down: without the frequencies' pull, less of it stalls.

    The printed step then stalls before Γ can move the angles, so the tangent step is tried too.
    """
    for dataset in CORPORA:
        plain, diverse, alone = (
            _changed(printed.arm(method, dataset, MAIN_SIZE, SHORT), FREQUENCY_BIASES)
            for method in (*METHODS, SOLVER_ALONE)
        )
        tangent = _relabelled(_changed(diverse, STEPS["tangent"]), method=WITH_TANGENT)
        yield plain
        yield replace(diverse, tuning=[_fresh_search(half_decades(1e-6, 0.1))])
        yield alone
        yield replace(tangent, tuning=[_fresh_search(MAPPED[MAIN_SIZE])])


def _window() -> Iterator[Arm]:
    """On the validation split, where a run that diverges is recorded as such."""
    for size, diversities in MAPPED.items():
        for method in ("RBM", SOLVER_ALONE):
            labels = {"method": method, "K": size, "step": "none", "diversity": 0}
            yield Arm(labels, printed.trial(method, MAIN_CORPUS, size), (0,))
        for (step, params), diversity in product(STEPS.items(), diversities):
            labels = {"method": "DRBM", "K": size, "step": step, "diversity": diversity}
            run = printed.trial("DRBM", MAIN_CORPUS, size, diversity=diversity, **params)
            yield Arm(labels, run, (0,))


def _untrained() -> Iterator[Arm]:
    """The random weights that the printed protocol starts from."""
    for dataset, size in product(CORPORA, SIZES):
        run = printed.run("RBM", dataset, size, FULL)
        run = run.with_params({"max_steps": 1, "learning_rate": 1e-12})
        yield Arm({"K": size}, replace(run, extras=("clustering",)), printed.seeds_at(size))


EXPERIMENTS = {
    "solver": Experiment("The printed DRBM's solver without its regulariser", [*_solver()]),
    "short-runs": Experiment("Short runs of the cells that have full ones", [*_short_runs()]),
    "trajectory": Experiment("Angles and precision over training", [*_trajectory()]),
    "collapse": Experiment("The printed RBM with one setting changed", [*_collapse()]),
    "biases": Experiment("The printed gain, once the visible biases are initialised", [*_biases()]),
    "window": Experiment("Collapse, working window and stall, over λ and K", [*_window()]),
    "untrained": Experiment("A control: the RBM before any training", [*_untrained()]),
}
