"""The runs of the tuned protocol, and their searches.

Both models share a rate, which is chosen for the plain RBM. Each then has a search of its own, the
RBM over its weight decay and chains and the DRBM over λ, and chooses by the score to be reported.
"""

from dataclasses import replace

from mar_theory.replication.documents.corpora import PACKAGE
from mar_theory.replication.documents.evaluation import PERPLEXITY
from mar_theory.replication.documents.protocols import SIZES, TUNED, arguments
from mar_theory.study.runs import SEEDS, Arm, Params, Run, Tuning, grid, half_decades

RETRIEVAL_SCORES = ("precision", "class_mean")
SCORES = (*RETRIEVAL_SCORES, "clustering", "perplexity")

# Up to this size a fit is cheap and seeds differ much. Both models get as many candidates there.
LARGEST_SMALL_SIZE = 25
MANY_SEEDS = range(10)
# To save time, larger models inherit the choices made at this size.
LARGEST_TUNED_SIZE = 200

RATES = (3e-3, 6e-3, 1.2e-2)
RATE_LADDER = (7.5e-4, 1.5e-3, 3e-3, 6e-3, 1.2e-2, 2.4e-2, 4.8e-2, 9.6e-2)
DECAYS = (2e-5, 6e-5, 2e-4, 6e-4)
DECAY_LADDER = (6e-6, *DECAYS, 2e-3)
DIVERSITIES = half_decades(0.003, 10)
COARSE_DIVERSITIES = (0.01, 0.1, 1)
DIVERSITY_LADDER = half_decades(0.001, 100)

# What the defaults come to where chains do not jump. Records are keyed by this spelling.
WITHOUT_JUMPS = {"persistent": True, "peak_jumps": False, "hidden_bias_rate": 0.2}
_SMALLEST_JUMPING_SIZE = 20
_PLAIN = {"diversity": 0, "regularizer": "auto"}


def scores_at(size: int) -> tuple[str, ...]:
    """The scores with settings of their own. At the costliest size, precision's serve for most."""
    return SCORES if size <= LARGEST_TUNED_SIZE else ("precision", "perplexity")


def seeds_at(size: int, score: str = "precision") -> tuple[int, ...]:
    if size > LARGEST_TUNED_SIZE and score == "perplexity":
        return SEEDS[:1]
    return tuple(MANY_SEEDS if size <= LARGEST_SMALL_SIZE else SEEDS)


def search_seeds_at(size: int) -> tuple[int, ...]:
    if size <= LARGEST_SMALL_SIZE:
        return SEEDS
    return SEEDS[:2] if size < LARGEST_TUNED_SIZE else SEEDS[:1]


def extras_at(size: int) -> tuple[str, ...]:
    """Below the paper's sizes, only retrieval is reported."""
    return ("clustering", "own_metric", PERPLEXITY) if size >= SIZES[0] else ()


def run(method: str, dataset: str, size: int) -> Run:
    own: Params = {} if method == "DRBM" else _PLAIN
    chains = WITHOUT_JUMPS if size < _SMALLEST_JUMPING_SIZE else {}
    params = arguments(TUNED, n_components=size, **chains, **own)
    return Run(PACKAGE, dataset, "drbm", params, extras=extras_at(size))


def _search(
    size: int, score: str, candidates: list[Params], **ladders: tuple[float, ...]
) -> Tuning:
    size = min(size, LARGEST_TUNED_SIZE)
    return Tuning(
        candidates,
        score,
        at={"n_components": size},
        ladders=ladders,
        seeds=search_seeds_at(size),
        extras=extras_at(size),
        minimize=score == "perplexity",
    )


def _without_regularizer(search: Tuning) -> Tuning:
    return replace(search, at={**search.at, **_PLAIN})


def rate_search(size: int) -> Tuning:
    rates: list[Params] = [*grid(learning_rate=RATES)]
    return _without_regularizer(_search(size, "precision", rates, learning_rate=RATE_LADDER))


def control_search(size: int, score: str) -> Tuning:
    """The plain RBM's weight decay and, for a small model, whether its chains persist."""
    candidates: list[Params] = [*grid(weight_decay=DECAYS[:3])]
    if size <= LARGEST_SMALL_SIZE:
        candidates = [*grid(weight_decay=DECAYS), *grid(weight_decay=DECAYS, persistent=[False])]
    return _without_regularizer(_search(size, score, candidates, weight_decay=DECAY_LADDER))


def diversity_search(size: int, score: str, scale: float = 1) -> Tuning:
    """`scale` moves the whole range, for a regulariser that pulls more or less strongly."""
    values = DIVERSITIES if size <= LARGEST_SMALL_SIZE else COARSE_DIVERSITIES
    candidates: list[Params] = [*grid(diversity=[scale * value for value in values])]
    ladder = tuple(scale * rung for rung in DIVERSITY_LADDER)
    return _search(size, score, candidates, diversity=ladder)


def searches(method: str, size: int, score: str) -> list[Tuning]:
    if method == "RBM":
        return [rate_search(size), control_search(size, score)]
    if score != "perplexity":
        return [rate_search(size), diversity_search(size, score)]
    # Weight decay moves perplexity more than λ does. Without the control's, the DRBM would be
    # blamed for that. One seed is enough for a score that varies so little.
    coarse: list[Params] = [*grid(diversity=COARSE_DIVERSITIES)]
    strength = _search(size, score, coarse, diversity=(0.001, *COARSE_DIVERSITIES, 10))
    return [rate_search(size), control_search(size, score), replace(strength, seeds=(0,))]


def arm(method: str, dataset: str, size: int, score: str) -> Arm:
    """One cell of a table of `score`."""
    labels = {"protocol": TUNED, "method": method, "K": size, "length": "full", "chosen_by": score}
    cell = run(method, dataset, size)
    # Only 20-News has both a vocabulary and the paper's table of topics to answer.
    if (dataset, size) == ("20news", SIZES[0]):
        cell = replace(cell, extras=(*cell.extras, "topics"))
    return Arm(labels, cell, seeds_at(size, score), searches(method, size, score))


def added_arm(
    dataset: str, size: int, score: str, regularizer: str = "det", scale: float = 1
) -> Arm:
    """The DRBM that keeps all of the plain RBM's settings, and then chooses λ."""
    diverse = arm("DRBM", dataset, size, score)
    # The default is "det" here. Under that spelling, runs are shared with the tuned DRBM.
    own = {} if regularizer == "det" else {"regularizer": regularizer}
    strength = diversity_search(size, score, scale)
    extras = ("clustering",) if score == "clustering" else ()
    return replace(
        diverse,
        run=replace(diverse.run.with_params(own), extras=extras),
        tuning=[*searches("RBM", size, score), replace(strength, extras=extras)],
    )
