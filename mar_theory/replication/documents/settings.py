"""The two protocols in words, read from the arguments of their recorded runs."""

from typing import Any

import numpy as np
import pandas as pd

from mar_theory.replication.documents.printed import FULL
from mar_theory.replication.documents.protocols import INFERRED, PRINTED, STATED, TUNED

_YES_OR_NO = {True: "yes", False: "no"}
_SOLVERS = {"adam": "Adam", "sgd": "gradient ascent", "alternating": "alternating"}
# An argument's name in the table, and the words for those of its values that are not numbers.
_ROWS: dict[str, tuple[str, dict[Any, str]]] = {
    "batch_size": ("Documents in a minibatch", {}),
    "learning_rate": ("Learning rate", {}),
    "gibbs_steps": ("Gibbs steps", {}),
    "learning_rate_per": ("Gradient", {"document": "mean per document", "token": "mean per token"}),
    "momentum": ("Momentum", {0: "none"}),
    "schedule": ("Rate over time", {"anneal": "falls over the second half"}),
    "shuffle": ("Minibatches shuffled", _YES_OR_NO),
    "drop_last": ("Incomplete minibatch dropped", _YES_OR_NO),
    "init_scale": ("Initial weights’ deviation", {}),
    "bias_init_scale": ("Initial biases’ deviation", {}),
    "visible_bias_init": ("Visible biases start around", {"frequency": "log word frequencies"}),
    "hidden_bias_rate": ("Hidden biases’ rate, relative", {"auto": "0.2, rising with $K$ to 0.6"}),
    "hidden_bias_gradient": (
        "Hidden biases’ gradient",
        {"exact": "with the factor $D$", "unscaled": "without the factor $D$"},
    ),
    "persistent": (
        "Gibbs chains",
        {True: "persistent", "auto": "persistent", False: "restart at the data"},
    ),
    "peak_jumps": ("Chains jump to peaks", _YES_OR_NO | {"auto": "yes, if they persist"}),
    "weight_decay": ("Weight decay", {0: "none"}),
}
_REGULARIZERS = {"gamma": "Γ", "det": "tighter bound", "auto": "tighter bound"}


def protocols_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Each setting under both protocols, and whether the paper states the printed one."""
    printed, tuned = (
        runs[runs.protocol.eq(name) & runs.length.eq(FULL)] for name in (PRINTED, TUNED)
    )

    def row(
        name: str, words: dict[Any, str], origin: str, method: str | None = None
    ) -> tuple[str, str, str]:
        first, second = (
            _describe(each if method is None else each[each.method == method], name, words)
            for each in (printed, tuned)
        )
        return first, origin, second

    rows = {
        "DRBM’s regulariser": row("regularizer", _REGULARIZERS, "stated", "DRBM"),
        "DRBM’s solver": row("solver", _SOLVERS, "stated", "DRBM"),
        "RBM’s solver": row("solver", _SOLVERS, "stated", "RBM"),
        "Length of training": (
            f"{_describe(printed, 'max_iter', {})} epochs",
            "stated, as “iterations”",
            f"{_describe(tuned, 'max_steps', {})} minibatches",
        ),
    }
    for name in [*STATED, *INFERRED]:
        if name != "max_iter":
            title, words = _ROWS[name]
            rows[title] = row(name, words, "stated" if name in STATED else "inferred")
    momentum, origin, _ = rows["Momentum"]
    if tuned.params.str["solver"].eq("adam").all():
        rows["Momentum"] = momentum, origin, "Adam’s own"
    columns = ["Printed", "In the paper", "Tuned"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("Setting")


def _describe(runs: pd.DataFrame, name: str, words: dict[Any, str]) -> str:
    is_chosen = runs.chosen.map(lambda chosen: name in chosen)
    values = dict.fromkeys(params[name] for params in runs.params[~is_chosen])
    fixed = " or ".join(words.get(value) or _plain(value) for value in values)
    if not is_chosen.any():
        return fixed
    return f"{fixed}, unless chosen otherwise" if fixed else "chosen on validation data"


def _plain(value: Any) -> str:
    if isinstance(value, float):
        return np.format_float_positional(value, trim="-")
    return f"{value:,}" if isinstance(value, int) else str(value)
