import numpy as np

from foreread.retrieval.settings import RetrieverSettings
from foreread.retrieval.training import build_corpus
from foreread.vision.trunk.projection import unit


def test_training_brings_cases_with_the_same_label_nearer():
    random = np.random.default_rng(0)
    abnormal = random.random(900) < 0.4
    vectors = random.normal(size=(900, 64)).astype(np.float32)
    vectors[:, 0] = abnormal - 0.4 + random.normal(0, 0.2, 900)
    vectors = unit(vectors)

    def recall(settings):
        corpus = build_corpus(vectors[:600], abnormal[:600], settings, 0)
        return (abnormal[corpus.search(vectors[600:], 1)[1][:, 0]] == abnormal[600:]).mean()

    assert (
        recall(RetrieverSettings(steps=200, learning_rate=0.02))
        > recall(RetrieverSettings(steps=0)) + 0.2
    )


def test_a_large_corpus_is_searched_in_part_and_still_finds_the_nearest():
    random = np.random.default_rng(0)
    kinds = random.normal(size=(200, 16))[random.integers(200, size=12_100)]
    vectors = unit((kinds + random.normal(0, 0.4, kinds.shape)).astype(np.float32))
    corpus = build_corpus(vectors[100:], vectors[100:, 0] > 0, RetrieverSettings(steps=0), 0)
    assert corpus.centres is not None
    assert (
        corpus.search(vectors[:100], 1)[1][:, 0] == (vectors[:100] @ vectors[100:].T).argmax(1)
    ).mean() > 0.97
    assert (corpus.search(vectors[:1], 12_000)[1] >= 0).all()
