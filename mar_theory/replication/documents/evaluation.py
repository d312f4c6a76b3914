"""Train a document model and score it as the paper does. Scores are percentages and degrees."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from mar_theory import datasets, metrics
from mar_theory.models.rbm import DRBM
from mar_theory.models.rbm.perplexity import PERPLEXITY_VERSION
from mar_theory.replication.documents.corpora import ALL_CORPORA, CORPORA
from mar_theory.study.families import Result
from mar_theory.study.runs import Run
from mar_theory.study.scoring import PERPLEXITY_EFFORT, Embedded, fit_and_embed, mean_angle

METRICS_VERSION = 1
# The name of this extra measurement holds the estimator's version and effort. A change to either
# then re-keys only the runs that measure perplexity, where METRICS_VERSION would re-key all.
PERPLEXITY = f"perplexity-v{PERPLEXITY_VERSION}-effort{PERPLEXITY_EFFORT}"
ORDERED_PERPLEXITY = "ordered_perplexity"

# Scores, and details.
Measured = tuple[dict[str, float], dict[str, Any]]


def load(run: Run) -> datasets.Corpus:
    """`run.options` are arguments of the corpus's loader."""
    corpus = ALL_CORPORA[run.dataset].load(download=False, **run.options)
    return corpus.validation() if run.split == "validation" else corpus


def require(dataset: str, *, download: bool) -> None:
    if dataset in CORPORA:
        CORPORA[dataset].load(download=download)


def evaluate(run: Run, model: Any) -> Result:
    corpus = load(run)
    with warnings.catch_warnings():
        # The DRBM warns of collapsed units, which some protocols produce on purpose.
        warnings.simplefilter("ignore", ConvergenceWarning)
        embedded = fit_and_embed(model, corpus)
    test, found = embedded.test, embedded.retrieval()
    scores = {"precision": 100 * found.overall, "class_mean": 100 * found.class_mean}
    details: dict[str, Any] = {}
    if isinstance(model, DRBM):
        scores["mean_angle"] = np.degrees(mean_angle(model.components_))
    if run.split == "test":
        details["per_class"] = 100 * found.per_class
    for name in run.extras:
        more_scores, more_details = _EXTRAS[name](model, corpus, embedded)
        scores |= more_scores
        details |= more_details
    return Result(
        scores=scores,
        details=details,
        signature=float((test * test).mean() - test.mean() ** 2),
        data=[corpus.train, corpus.train_labels, corpus.test, corpus.test_labels],
    )


def _clustering(model: Any, corpus: datasets.Corpus, embedded: Embedded) -> Measured:
    return {"clustering": 100 * embedded.clustering()}, {}


def _own_metric(model: Any, corpus: datasets.Corpus, embedded: Embedded) -> Measured:
    """Precision under the distance that suits the model, in place of the paper's Euclidean one."""
    train, test = embedded.train, embedded.test
    if isinstance(model, DRBM):
        train, test = model.pre_activations(corpus.train), model.pre_activations(corpus.test)
    metric = "cosine" if isinstance(model, DRBM) else model.metric
    found = metrics.precision_at_k(
        test, corpus.test_labels, train, corpus.train_labels, metric=metric
    )
    return {"own_precision": 100 * found.overall}, {}


def _frequency_angle(model: Any, corpus: datasets.Corpus, embedded: Embedded) -> Measured:
    """The mean angle between a unit's weights and the logarithms of the word frequencies.

    Both are centred, since adding a constant to every word's logit changes no probability.
    """
    vectors = np.vstack([np.log(corpus.train.sum(axis=0) + 0.5), model.components_])
    vectors -= vectors.mean(axis=1, keepdims=True)
    frequencies, *units = vectors
    angles = [mean_angle([frequencies, unit]) for unit in units]
    return {"frequency_angle": float(np.degrees(np.mean(angles)))}, {}


def _perplexity(model: Any, corpus: datasets.Corpus, embedded: Embedded) -> Measured:
    with warnings.catch_warnings():
        # What the estimator would warn of is recorded as the detail `doubted`.
        warnings.simplefilter("ignore", ConvergenceWarning)
        estimate = model.estimate_perplexity(corpus.test, effort=PERPLEXITY_EFFORT)
    return {"perplexity": estimate.per_token}, {
        "perplexity_error": estimate.per_token_error,
        "perplexity_per_document": estimate.per_document,
        "annealing_only": estimate.annealing_only,
        "doubted": bool(estimate.doubts),
    }


def _ordered_perplexity(model: Any, corpus: datasets.Corpus, embedded: Embedded) -> Measured:
    """DocNADE's perplexity, which is exact for one random order of each document's tokens."""
    return {"perplexity": model.perplexity(corpus.test)}, {}


def _topics(model: Any, corpus: datasets.Corpus, embedded: Embedded) -> Measured:
    """The ten largest weights of the five units that vary most, and redundancy among all units."""
    weights = model.components_
    shown = np.argsort(-embedded.test.var(axis=0), kind="stable")[:5]
    assert corpus.vocabulary is not None
    return {
        "topic_diversity": 100 * metrics.topic_diversity(weights, n_top=10),
        "coherence": metrics.npmi_coherence(weights, corpus.train).mean(),
    }, {
        "top_words": corpus.vocabulary[metrics.top_word_indices(weights[shown])],
        "duplicate_units": len(np.unique(metrics.near_duplicate_topics(weights))),
    }


def _planted(model: Any, corpus: datasets.Corpus, embedded: Embedded) -> Measured:
    """How many of the commoner and of the rarer half of the planted topics were found."""
    assert isinstance(corpus, datasets.PlantedCorpus)
    weights = model.components_
    # Either end of a signed unit can be a topic.
    topics = np.vstack([weights, -weights]) if weights.min() < 0 else weights
    head, tail = np.array_split(metrics.recovered_topics(topics, corpus.topics), 2)
    return {"head_recovered": 100 * head.mean(), "tail_recovered": 100 * tail.mean()}, {}


def _corpus(model: Any, corpus: datasets.Corpus, embedded: Embedded) -> Measured:
    """What the article says of the corpus itself, since its build has no data."""
    frequencies = corpus.train.sum(axis=0) + 0.5
    tokens = corpus.test.sum(axis=0)
    log_likelihood = tokens @ np.log(frequencies / frequencies.sum()) / tokens.sum()
    train_shares, test_shares = (
        np.bincount(labels) / len(labels) for labels in (corpus.train_labels, corpus.test_labels)
    )
    scores = {
        "unigram_perplexity": np.exp(-log_likelihood),
        "chance": 100 * train_shares @ test_shares,
    }
    return scores, {
        "class_sizes": np.bincount(np.concatenate([corpus.train_labels, corpus.test_labels])),
        "class_names": corpus.class_names,
        "n_train": corpus.train.shape[0],
        "n_test": corpus.test.shape[0],
        "n_words": corpus.train.shape[1],
        "mean_length": corpus.train.sum() / corpus.train.shape[0],
    }


_EXTRAS: dict[str, Callable[[Any, datasets.Corpus, Embedded], Measured]] = {
    "clustering": _clustering,
    "corpus": _corpus,
    "frequency_angle": _frequency_angle,
    ORDERED_PERPLEXITY: _ordered_perplexity,
    "own_metric": _own_metric,
    PERPLEXITY: _perplexity,
    "planted": _planted,
    "topics": _topics,
}
