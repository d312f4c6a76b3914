"""The runs of the printed protocol: their length, their seeds, and the search for λ."""

from dataclasses import replace

from mar_theory.replication.documents.corpora import PACKAGE
from mar_theory.replication.documents.evaluation import PERPLEXITY
from mar_theory.replication.documents.protocols import PRINTED, STATED, arguments
from mar_theory.study.runs import SEEDS, Arm, Params, Run, Tuning, grid, half_decades

# The DRBM's solver at λ = 0. It tells what Γ adds from what the change of solver does.
SOLVER_ALONE = "solver alone"

FULL, SHORT = "full", "short"
SHORTENING = 10
# A short run covers the same distance in fewer, longer steps, and keeps the momentum.
LENGTHS: dict[str, Params] = {
    FULL: {name: STATED[name] for name in ("learning_rate", "max_iter")},
    SHORT: {
        "learning_rate": STATED["learning_rate"] * SHORTENING,
        "max_iter": STATED["max_iter"] // SHORTENING,
    },
}
FULL_LENGTH_SIZES = (25, 50, 100)
# The size of the paper's largest gains. It gets several seeds, and λ confirmed at full length.
MAIN_SIZE = 25
# From this size on, Γ's gradient is held for K/25 steps, which halves the cost.
SMALLEST_HELD_SIZE = 100

# For each K, from a λ that does nothing to one that stalls. Γ's pull on random weights falls like
# exp(−K²/4V) for V words, so the range moves up with K.
SCANS = {
    25: half_decades(1e-4, 0.1),
    50: half_decades(1e-4, 0.1),
    100: half_decades(3e-4, 0.3),
    200: half_decades(3e-3, 1),
    500: (1, 100, 10_000),
}
# Γ does most just below the λ that stalls, in a window narrower than half a decade. These are the
# further values that a search may try, from about a fifth of that λ upward.
_FINE = [float(f"{digit}e{power}") for power in range(-3, 1) for digit in (1, 1.5, 2, 3, 5, 7)]
_REFINEMENTS = {
    25: [5e-4, *_FINE],
    50: [rung for rung in _FINE if rung >= 2e-3],
    100: [rung for rung in _FINE if rung >= 5e-3],
    200: [1e-3, *(rung for rung in _FINE if rung >= 1e-2)],
    500: [],
}
# Every λ within this many points of the best has its neighbours tried, to cross flat stretches.
FLAT_MARGIN = 1.0
TRIAL_EXTRAS = ("clustering",)
EXTRAS = ("clustering", "own_metric", "frequency_angle", PERPLEXITY)


def length_at(size: int) -> str:
    return FULL if size in FULL_LENGTH_SIZES else SHORT


def seeds_at(size: int) -> tuple[int, ...]:
    return SEEDS if size == MAIN_SIZE else (0,)


def ladder(size: int) -> list[float]:
    return sorted({*SCANS[size], *_REFINEMENTS[size]})


def run(method: str, dataset: str, size: int, length: str) -> Run:
    own: dict[str, object] = {} if method == "DRBM" else {"diversity": 0}
    if method == SOLVER_ALONE:
        own["solver"] = "alternating"
    if method == "DRBM" and size >= SMALLEST_HELD_SIZE:
        own["regularizer_interval"] = size // 25
    params = arguments(PRINTED, n_components=size, **LENGTHS[length], **own)
    return Run(PACKAGE, dataset, "drbm", params)


def scan(size: int) -> Tuning:
    """λ's whole range on short runs, and then the rungs between the best ones."""
    return Tuning(
        grid(diversity=SCANS[size]),
        "precision",
        at=LENGTHS[SHORT],
        ladders={"diversity": ladder(size)},
        seeds=seeds_at(size),
        margin=FLAT_MARGIN,
        extras=TRIAL_EXTRAS,
    )


def scores_at(method: str, size: int) -> tuple[str, ...]:
    """The scores that choose a λ of their own. Each costs further full runs."""
    return ("precision", "clustering") if (method, size) == ("DRBM", MAIN_SIZE) else ("precision",)


def searches(size: int, score: str = "precision") -> list[Tuning]:
    """The scan. At the main size its λ is confirmed at full length, and then moved by `score`."""
    if size != MAIN_SIZE:
        return [scan(size)]
    confirmation = replace(scan(size), candidates=(), at=LENGTHS[FULL], seeds=(0,), margin=None)
    climb = [] if score == "precision" else [replace(confirmation, score=score)]
    return [scan(size), confirmation, *climb]


def arm(
    method: str, dataset: str, size: int, length: str | None = None, score: str = "precision"
) -> Arm:
    """One cell of the paper's tables, by default at the greatest length that its size is run at."""
    length = length or length_at(size)
    # Only 20-News has both a vocabulary and the paper's table of topics to answer.
    topics = ("topics",) if (dataset, size) == ("20news", MAIN_SIZE) else ()
    return Arm(
        {
            "protocol": PRINTED,
            "method": method,
            "K": size,
            "length": length,
            "chosen_by": score,
        },
        replace(run(method, dataset, size, length), extras=EXTRAS + topics),
        seeds_at(size),
        searches(size, score) if method == "DRBM" else (),
    )


def trial(method: str, dataset: str, size: int, **changes: object) -> Run:
    """A short run on the validation split. It shares its record with the scan's, if it is one."""
    short = run(method, dataset, size, SHORT).with_params(changes)
    return replace(short, split="validation", extras=TRIAL_EXTRAS)
