"""Judging what kind of thing a text says, with the classifiers of `language.classifier`."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
from django.conf import settings

from language import classifier
from language.classifier import Classifier, Scores
from language.folding import simplified
from search.embedding import Embedder, EmbeddingUnavailable, embedder
from search.embedding.once import once
from search.embedding.store import digest

# A text is not worth embedding if its words alone make it this likely to be of no kind, or of one.
DULL, PLAIN = 0.75, 0.95


def judge(topic: str, texts: Sequence[str]) -> list[Scores]:
    """How likely each text is to be of each kind. While the embedder is away, the words decide."""
    scores = {text: by_words(topic, text) for text in texts}
    close = [t for t, s in scores.items() if s.get("other", 0) < DULL and max(s.values()) < PLAIN]
    if close:
        with suppress(EmbeddingUnavailable):
            model = embedder()
            vectors = _meanings(model, close)
            scores.update(zip(close, map(fitted(topic, model).scores, close, vectors), strict=True))
    return [scores[text] for text in texts]


def by_words(topic: str, text: str) -> Scores:
    """A rougher judgement in a hundredth of the time, for when a bot is waiting."""
    return fitted(topic, None).scores(text)


def prepare_classifiers() -> None:
    for topic, weight_of_meaning in classifier.TOPICS.items():
        fitted(topic, None)
        if weight_of_meaning:
            fitted(topic, embedder())


@once
def fitted(topic: str, model: Embedder | None) -> Classifier:
    """Fitting takes seconds, so the result is kept beside the models for other processes."""
    path = (
        settings.MODEL_DIR / f"{topic}-{digest(model and model.identity, classifier.version())}.npz"
    )
    with suppress(FileNotFoundError):
        return Classifier.load(path)
    found = classifier.fit(topic, partial(_meanings, model) if model else None)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent) as draft:
            found.save(draft)
            draft.flush()
            path.hardlink_to(Path(draft.name))  # Whole, or not at all.
    return found


def _meanings(model: Embedder, texts: Sequence[str]) -> np.ndarray:
    """Neither the script nor a full stop should sway a judgement."""
    return model.passages([simplified(text).rstrip(".。!！ ") or text for text in texts])
