"""An experiment's results, and published figures, as data frames."""

from collections.abc import Sequence
from functools import cache

import pandas as pd

from mar_theory.locations import results_folder
from mar_theory.study.families import experiments
from mar_theory.study.planning import Outcome, Plan, plan
from mar_theory.study.published import Published
from mar_theory.study.records import Records
from mar_theory.study.runner import complete


def results(name: str) -> pd.DataFrame:
    """A row for each seed of each arm of the experiment "family.name".

    The columns are `dataset`, `model`, `seed`, the arm's labels, its scores and details, `params`
    (resolved), `chosen` (by tuning), `at_ladder_end` (the chosen settings that could go no
    further), `cpu_seconds` and `recorded`. Runs without a record are trained now, and nothing is
    written.
    """
    planned, recorded = _completed(name)
    return _frame(planned.final, recorded)


def trials(name: str) -> pd.DataFrame:
    """The same for the validation runs behind each arm's choice; `chosen` is the candidate."""
    planned, recorded = _completed(name)
    return _frame(planned.trials, recorded)


def published_frame(table: Published) -> pd.DataFrame:
    return pd.DataFrame.from_dict(dict(table.rows), orient="index", columns=list(table.columns))


@cache
def _completed(name: str) -> tuple[Plan, frozenset[str]]:
    if "." not in name:
        raise ValueError(f"name one experiment as family.name, not {name!r}")
    experiment = experiments(name)[name]
    records = Records() if experiment.live else Records(results_folder()).detached()
    recorded = frozenset(record.key for record in records)
    for run, reason in complete([experiment], records).failures.values():
        raise ValueError(f"{name} has no record of {run}, and training it failed: {reason}")
    return plan([experiment], records), recorded


def _frame(outcomes: Sequence[Outcome], recorded: frozenset[str]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "dataset": outcome.run.dataset,
            "model": outcome.run.model,
            "seed": outcome.run.seed,
            **outcome.arm.labels,
            **outcome.record.scores,
            **outcome.record.details,
            "params": outcome.record.run["params"],
            "chosen": dict(outcome.chosen),
            "at_ladder_end": outcome.at_ladder_end,
            "cpu_seconds": outcome.record.cpu_seconds,
            "recorded": outcome.record.key in recorded,
        }
        for outcome in outcomes
    )
