# %% [markdown] tags=["notebook-only"]
# The abstract and the table of claims. Every verdict is computed, by the rules in
# `mar_theory/report/*_findings.py`.

# %%
from collections import Counter

from mar_theory import report
from mar_theory.report import documents_tables as tables
from mar_theory.report import findings, listing, number, span
from mar_theory.report.claims import Verdict
from mar_theory.report.documents_findings import SUPPORT
from mar_theory.study.documents.questions import SCARCE_SIZE, SKEWED

claims = findings.claims()
verdicts = Counter(claim.verdict for part in claims.values() for claim in part)

scarce = report.results("documents.small").query(f"K == {SCARCE_SIZE} and dataset in {SKEWED}")
scarce = tables.means(scarce, "class_mean", ["dataset"])
tally = listing(f"{verdicts[verdict]} are {verdict}" for verdict in Verdict if verdicts[verdict])

runs = tables.beside_published(report.results("documents.k25"), "precision")
precision = tables.means(runs, "precision", ["protocol", "corpus"])
gain = precision.DRBM - precision.RBM
chance = tables.titled(report.results("documents.corpora")).set_index("corpus").chance
assert gain["reconstructed"].min() > 10 > gain["tuned"].max()
assert (precision.RBM["tuned"] > precision.DRBM["published"]).all()

# %%
report.text(f"""
    ::: abstract
    Mutual angular regularisation rewards a latent variable model for keeping its components at
    wide, even angles. We reimplement it for restricted Boltzmann machines (RBMs), metric learning
    and perceptrons, and test the claims of the paper that introduced it and of a talk that extends
    it. Its central theorem holds: small steps up a determinant bound widen the angles. Some
    neighbouring statements are false as printed, and we correct them. The paper's large gains in
    document retrieval can be reproduced, though not from its printed settings: with
    {runs.K.iloc[0]} hidden units the regulariser adds {span(gain["reconstructed"], 0)} points of
    precision. But the RBM that it improves has collapsed, and the published one is within
    {number((precision.RBM["published"] - chance).max())} points of chance. A well-trained RBM of
    that size, with no regulariser, beats the published diversified model on all three corpora, and
    then gains {span(gain["tuned"])} points from diversity. Diversity does help
    where units are scarce: with {SCARCE_SIZE}, it adds {span(scarce.DRBM - scarce.RBM, 0)} points
    to the precision averaged over classes on the two skewed corpora.
    Of {verdicts.total()} claims, by stated rules, {tally}.
    :::
""")

# %% [markdown]
# # The claims and their verdicts {#sec:claims}
#
# We replicate two sources, called *the paper* [@xie2015diversifying] and *the talk* [@xie-talk],
# from their text alone. The method is theirs. "Table 2" means ours, and "the paper's Table 2"
# theirs; @sec:index maps the one to the other.
#
# The regulariser and its theory come first [@sec:regulariser; @sec:ascent; @sec:generalisation],
# then the experiments on documents (from @sec:rbm), metric learning [@sec:dml] and perceptrons
# [@sec:mlp]. @sec:errata corrects the statements that fail, and @sec:deviations lists every way in
# which we depart from the sources or cover less than they do.

# %%
report.text(f"""
    Each claim in @tbl:claims has a rule, which the build applies to our results. A claim is
    *replicated* if every check passes, *not replicated* if none does, and otherwise *partly
    replicated*. For the document models a check is a whole protocol [@sec:protocols], which passes
    if {SUPPORT:.0%} of its cases do. "Not replicated" describes our experiments, whose data and
    settings cannot be the authors' in every detail.
""")
report.table(
    "tbl:claims",
    findings.claims_table(claims),
    caption="The sources' claims. The rules are applied to the results that each row refers to.",
    source="computed",
)
