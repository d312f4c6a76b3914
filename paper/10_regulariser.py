# %% [markdown]
# # The regulariser {#sec:regulariser}
#
# A latent variable model describes its data by $K$ components $a_1, \dots, a_K \in \mathbb{R}^d$:
# the weight vectors of an RBM's hidden units, the rows of a learned metric, the units of a network.
# When a few patterns dominate the data, several components tend to learn the same one. The paper
# [@xie2015diversifying] and the talk [@xie-talk] propose to reward components for keeping apart.
#
# This section defines that reward. @sec:ascent covers the bound that is optimised in its place, and
# @sec:generalisation what it implies for generalisation. Lemmas and theorems keep the sources'
# numbers. Those that need repair are stated here in repaired form, and @sec:errata shows why.
#
# ## The angle between two components
#
# A component means the same if it is rescaled or negated, so its dissimilarity to another should
# ignore both. The sources use the non-obtuse angle,
#
# $$ \theta_{ij} = \arccos \frac{\left| a_i \cdot a_j \right|}{\lVert a_i \rVert \, \lVert a_j
# \rVert} \in [0, \pi/2]. $$ {#eq:angle}
#
# Distance changes with scale and the cosine changes with sign, while the angle changes with neither
# [@fig:angle-distance]. Nor does it change when both vectors are rotated together. It does change
# when both are translated, although the sources list that invariance too.

# %%
import numpy as np
import pandas as pd

import mar_theory as mar
from mar_theory import report
from mar_theory.theory.illustrations import captured, fit_lines, long_tailed_cloud


def lines_at(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


# %%
a, b = lines_at(0, 50)
scales, turns, shifts = np.linspace(0.2, 3, 57), np.linspace(0, 180, 91), np.linspace(0, 3, 61)
changes = {
    "Length of $b$": (scales, [(a, scale * b) for scale in scales]),
    "Direction of $b$ (degrees from $a$)": (turns, [lines_at(0, turn) for turn in turns]),
    "Shift added to every coordinate": (shifts, [(a + shift, b + shift) for shift in shifts]),
}
measures = {
    "non-obtuse angle (radians)": (lambda u, v: mar.mean_angle([u, v]), "-"),
    "Euclidean distance": (lambda u, v: np.linalg.norm(u - v), "--"),
    "negative cosine": (lambda u, v: -u @ v / np.linalg.norm(u) / np.linalg.norm(v), ":"),
}
figure, axes = report.subplots(1, 3, height=2.2, sharey=True)
for panel, (label, (values, pairs)) in zip(axes, changes.items(), strict=True):
    for name, (measure, line) in measures.items():
        panel.plot(values, [measure(*pair) for pair in pairs], line, label=name)
    panel.set_xlabel(label)
axes[0].set_ylabel("Dissimilarity of $a$ and $b$")
axes[1].set_xticks(range(0, 181, 45))
figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
report.figure(
    "fig:angle-distance",
    figure,
    caption="""Three dissimilarities of two vectors in the plane, as one is stretched (left), as it
    is turned until it opposes the other (middle), and as both are translated (right). Only the
    angle ignores length and treats opposite vectors as alike; only distance ignores
    translation.""",
    source="computed",
)

# %% [markdown]
# ## From pairs to a set
#
# Over the $N = K(K-1)/2$ pairs $i < j$, let $\Psi$ be the mean of the angles and $\Pi$ their
# variance. The mutual angular regulariser is their difference:
#
# $$ \Psi = \frac{1}{N} \sum_{i<j} \theta_{ij}, \qquad
# \Pi = \frac{1}{N} \sum_{i<j} (\theta_{ij} - \Psi)^2, \qquad \Omega = \Psi - \Pi. $$ {#eq:omega}
#
# This is the talk's definition. The paper's also counts each component's zero angle with itself,
# which its own proofs do not. A model with data term $\mathcal{L}$ is then trained on
#
# $$ \max_A \quad \mathcal{L}(A) + \lambda \, \Omega(A), \qquad \lambda \ge 0. $$ {#eq:objective}
#
# The variance is there because the mean cannot tell an even spread from tight groups that are far
# from one another. The first two sets of @tbl:omega-examples have the same mean angle, yet one of
# them holds only two directions.

# %%
examples = {
    "Four lines in a plane, evenly spread": lines_at(0, 45, 90, 135),
    "Two perpendicular lines, each twice": lines_at(0, 0, 90, 90),
    "Four orthogonal lines": np.eye(4),
    "One line, four times": lines_at(0, 0, 0, 0),
    "One line ten times, and one across it": lines_at(*[0] * 10, 90),
}
columns = {
    r"$\Psi$": mar.mean_angle,
    r"$\Pi$": mar.angle_variance,
    r"$\Omega$": mar.omega,
    "Smallest angle": lambda rows: mar.pairwise_angles(rows).min(),
}
scores = pd.DataFrame(
    {name: [measure(rows) for rows in examples.values()] for name, measure in columns.items()},
    index=pd.Index(examples, name="Components"),
)
assert np.isclose(scores.iloc[0, 0], scores.iloc[1, 0]) and scores.iloc[0, 2] > scores.iloc[1, 2]
assert scores.iloc[4, 2] < 0
report.table(
    "tbl:omega-examples",
    scores,
    caption="The regulariser on five small sets. Angles are in radians.",
    source="computed",
    digits=3,
)

# %% [markdown]
# $\Omega$ is largest, at $\pi/2$, for orthogonal components, which requires $K \le d$. Angles lie
# in $[0, \pi/2]$, so $\Pi \le \Psi(\pi/2 - \Psi)$ and $\Omega \ge -(\pi/2 - 1)^2/4$. The last set
# in the table comes close to that floor, and scores below a set with no diversity at all. The cause
# is that $\partial\Omega/\partial\theta_{ij} = (1 - 2(\theta_{ij} - \Psi))/N$: widening an angle
# that is already half a radian above the mean lowers $\Omega$.
#
# ## What it buys, and at what price
#
# The talk motivates the regulariser with a sketch of components on a point cloud. We compute one
# [@fig:point-cloud]. Each point is explained by the nearer of two lines, and the data term is the
# share of the points' squared length that the lines capture. As in the sources, the lower bound
# $\Gamma$ of @sec:ascent stands in for $\Omega$.

# %% tags=["nbval-ignore-output"]
points, rare = long_tailed_cloud(400, rare_share=0.04, seed=0)
fits = {diversity: fit_lines(points, 2, diversity=diversity, seed=0) for diversity in (0, 0.1)}
figure, axes = report.subplots(1, 2, height=2.7, width=5.6, sharex=True, sharey=True)
for panel, (diversity, lines) in zip(axes, fits.items(), strict=True):
    panel.scatter(*points[~rare].T, s=4, color=report.COLORS["sky"], label="dominant pattern")
    panel.scatter(
        *points[rare].T, s=14, color=report.COLORS["red"], marker="^", label="rare pattern"
    )
    for line, label in zip(lines, ["components", None], strict=True):
        panel.axline((0, 0), line, color="black", linewidth=1, label=label)
    title = f"{'With' if diversity else 'Without'} diversity ($\\lambda$ = {diversity})"
    panel.set(title=title, xlabel="$x_1$", aspect="equal")
axes[0].set_ylabel("$x_2$")
figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
report.figure(
    "fig:point-cloud",
    figure,
    caption="Two components fitted to a synthetic cloud with a dominant and a rare pattern.",
    source="computed",
)

overall = [captured(points, lines) for lines in fits.values()]
tail = [captured(points[rare], lines) for lines in fits.values()]
assert tail[0] < 0.3 < 0.9 < tail[1] and overall[1] < overall[0]
report.text(f"""
    The rare pattern holds {rare.mean():.0%} of the points. Left alone, both components go to the
    dominant pattern and capture {tail[0]:.0%} of the rare one; with the regulariser they capture
    {tail[1]:.1%} of it. The price is a worse fit overall, {overall[1]:.0%} against
    {overall[0]:.0%}. We built this cloud to show the effect, with the rare pattern at right angles
    to the dominant one. Whether real data are so obliging is a question for the experiments.
""")
