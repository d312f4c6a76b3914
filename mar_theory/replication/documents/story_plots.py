"""The figures that carry the main text's story: the result, the collapse and its cures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mar_theory.replication.documents.causes import WITH_BIASES
from mar_theory.replication.documents.plots import COLOR_OF, legend_above
from mar_theory.replication.documents.printed import SOLVER_ALONE
from mar_theory.report.style import MARKERS, subplots

_MARKER_OF = {"RBM": "s", SOLVER_ALONE: "^", "DRBM": "o", WITH_BIASES: "D"}


def bars(runs: pd.DataFrame, group: str, methods: Sequence[str], chance: pd.Series) -> Figure:
    """Precision in a panel for each corpus: a cluster of bars for each `group`, a dot a seed."""
    corpora = runs.groupby("corpus", sort=False)
    figure, axes = subplots(1, corpora.ngroups, height=2.3, sharey=True)
    width = 0.84 / len(methods)
    for panel, (corpus, own) in zip(axes, corpora, strict=True):
        clusters = own.groupby(group, sort=False)
        for place, (_, cluster) in enumerate(clusters):
            for rank, method in enumerate(methods):
                seeds = cluster.precision[cluster.method == method]
                _bar(panel, place + (rank - (len(methods) - 1) / 2) * width, width, seeds, method)
        panel.axhline(chance[corpus], color="black", linestyle=":", linewidth=0.9, label="chance")
        panel.set_xticks(range(clusters.ngroups), own[group].unique())
        panel.set(title=corpus, ylim=(0, 100))
        panel.grid(False, axis="x")
    axes[0].set_ylabel("Precision@100 (%)")
    legend_above(figure, axes[0])
    return figure


def _bar(axes: Axes, place: float, width: float, seeds: pd.Series, method: str) -> None:
    # The plain model is also lighter, so that the bars differ in grey too.
    look: dict[str, Any] = {"color": COLOR_OF[method], "alpha": 1 if method == "DRBM" else 0.7}
    axes.bar(place, seeds.mean(), 0.92 * width, label=method, **look)
    if len(seeds) > 1:
        axes.plot(np.full(len(seeds), place), seeds, ".", color="black", markersize=2)
    axes.text(place, seeds.max() + 3.5, f"{seeds.mean():.0f}", ha="center", fontsize=8)


def collapse(trajectory: pd.DataFrame, changed: pd.DataFrame, chance: pd.Series) -> Figure:
    """Left, angles and precision over training. Right, the final precision after each change."""
    figure, axes = subplots(1, 3, height=2.8, width_ratios=[1, 1, 1.05])
    angles, precisions, changes = axes
    for method, marker in _MARKER_OF.items():
        curve = trajectory[trajectory.method == method].sort_values("epochs")
        look = {"color": COLOR_OF[method], "marker": marker, "markersize": 2.5, "label": method}
        angles.plot(curve.epochs, curve.mean_angle, **look)
        precisions.plot(curve.epochs, curve.precision, **look)
    angles.set(title="Mean angle (degrees)", ylim=(0, 93), yticks=range(0, 91, 30))
    precisions.set(title="Precision@100 (%)", ylim=(0, 100))
    for panel in (angles, precisions):
        panel.set(xscale="log", xlabel="Epoch")
        panel.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1,000"])
        panel.minorticks_off()
    _changes(changes, changed, chance)
    legend_above(figure, angles)
    return figure


def _changes(axes: Axes, runs: pd.DataFrame, chance: pd.Series) -> None:
    rows = {change: -place for place, change in enumerate(runs.change.unique())}
    for series, (corpus, own) in enumerate(runs.groupby("corpus", sort=False)):
        above = own.groupby("change").precision.mean() - chance[corpus]
        look: dict[str, Any] = {"color": "black", "markerfacecolor": "none", "markeredgewidth": 0.6}
        axes.plot(above, above.index.map(rows), MARKERS[series], label=corpus, **look)
    axes.set_yticks(list(rows.values()), list(rows), fontsize=8)
    axes.set(title="The RBM, with one change", xlabel="Points above chance")
    axes.legend(loc="lower right", fontsize=8, handletextpad=0, borderpad=0)
