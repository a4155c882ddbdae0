import pytest

from search.embedding import EmbeddingUnavailable, store
from search.embedding.manifest import Manifest
from search.embedding.rerank import rerank_scores


def test_the_text_that_answers_scores_highest(settings):
    texts = ["花生很好吃。", "The customer is allergic to peanuts.", "请问几点发货？" * 300]

    scores = rerank_scores("客户对什么过敏？", texts)

    assert scores.index(max(scores)) == 1
    assert Manifest.read(store.folder_of("reranker", settings.RERANK_MODEL)).exported


def test_no_texts_need_no_model(settings, tmp_path):
    settings.RERANK_MODEL = str(tmp_path)

    assert rerank_scores("anything", []) == []


def test_a_model_that_has_nowhere_to_go_names_the_setting(settings, tmp_path):
    settings.RERANK_MODEL, settings.MODEL_DIR = "another", tmp_path / "a-file"
    settings.MODEL_DIR.touch()

    with pytest.raises(EmbeddingUnavailable, match="JIDE_MODEL_DIR"):
        rerank_scores("anything", ["at all"])
