"""The searches behind the document models' records are as fair as the article says."""

import pytest

import mar_theory as mar
from mar_theory.replication.catalogue import results, trials
from mar_theory.replication.documents import questions, tuned
from mar_theory.replication.documents.experiments import EXPERIMENTS

SMALL = ["documents.small", "documents.k25"]


def tuned_only(runs):
    return runs[runs.protocol == "tuned"]


@pytest.mark.parametrize("size", [5, 10, 25])
@pytest.mark.parametrize("score", ["precision", "class_mean", "clustering"])
def test_a_small_rbm_has_as_many_trials_as_the_drbm(size, score):
    plain, diverse = (
        [len(search.candidates) * len(search.seeds) for search in tuned.searches(name, size, score)]
        for name in ("RBM", "DRBM")
    )
    assert plain == diverse


@pytest.mark.parametrize("name", SMALL)
def test_a_small_cell_has_ten_seeds(name):
    cells = tuned_only(results(name)).groupby(["dataset", "K", "method", "chosen_by"])
    assert cells.seed.nunique().eq(10).all()


@pytest.mark.parametrize("score", tuned.SCORES)
def test_the_reported_rbm_is_the_candidate_that_validated_best_by_its_score(score):
    cell = f"dataset == 'tdt' and method == 'RBM' and chosen_by == '{score}'"
    tried = tuned_only(trials("documents.k25")).query(cell)
    tried = tried[tried.chosen.map(lambda candidate: "weight_decay" in candidate)]
    means = tried.groupby(
        [tried.params.str["weight_decay"], tried.params.str["persistent"].map(bool)]
    )[score].mean()
    final = tuned_only(results("documents.k25")).query(cell).params.iloc[0]
    best = means.idxmin() if score == "perplexity" else means.idxmax()
    assert (final["weight_decay"], bool(final["persistent"])) == best


def test_each_length_of_training_is_searched_at_that_length():
    tried = trials("documents.training-time")
    assert tried.params.str["max_steps"].eq(tried.steps).all()


def test_every_built_in_regulariser_is_compared_with_the_same_budget():
    assert set(questions.REGULARIZER_SCALES) == set(mar.regularizers.names())
    budgets = {
        (len(arm.tuning[-1].candidates), len(arm.tuning[-1].seeds), len(arm.seeds))
        for arm in EXPERIMENTS["regularizers"].arms
    }
    assert len(budgets) == 1
