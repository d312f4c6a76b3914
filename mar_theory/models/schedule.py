"""The learning-rate schedule that the models share."""

import numpy as np


def annealed_rates(rate: float, first: int, count: int, n_steps: int) -> np.ndarray:
    """Rates for up to `count` steps from step `first`, in a run of `n_steps`.

    The rate is held for the first half of the run, and then falls linearly to zero.
    """
    progress = np.arange(first, min(first + count, n_steps)) / n_steps
    return rate * np.minimum(1, 2 * (1 - progress))


def total_steps(
    max_iter: int | None, max_steps: int | None, per_epoch: int, default_epochs: int
) -> int:
    """The minibatches up to the first limit reached, or those of `default_epochs` with no limit."""
    if max_iter is None:
        return int(max_steps or default_epochs * per_epoch)
    steps = int(max_iter) * per_epoch
    return min(steps, int(max_steps or steps))
