"""Telling kinds of sentence apart, by a linear model that is fitted on examples.

It weighs what a sentence means to the embedder, and its words and pairs of words, which catch the
"not" and "if" that an embedder blurs. With no embedder, the words alone do nearly as well.
"""

import re
import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import numpy as np

from language.folding import fold
from language.grammar import FORGETTING
from language.patterns import LANGUAGES

Scores = dict[str, float]  # For each kind, how likely it is. They add up to 1.

# For each, the weight of a vector beside 1 for all of the words. A rambling message's vector
# misleads, so it counts for less where customers ramble.
TOPICS = {
    "queries": 0.6,
    "replies": 0.6,
    "questions": 0.6,
    "statements": 0.25,
    "privacy": 0.25,
    "requests": 0,
}
LONGEST = 400  # Characters that are read of a text.
LOOSENESS = 30  # The inverse of the penalty on large weights.
_EXAMPLES = [Path(__file__).parent / language / "examples.toml" for language in LANGUAGES]
_TOKEN = re.compile(r"[a-z']+|\d+|[\w?？$€£¥]")  # Other marks show only how someone types.


class Classifier(NamedTuple):
    """Logistic regression. Each weight is a row with a value for each kind."""

    kinds: list[str]
    bias: np.ndarray
    features: dict[str, int]  # Each one's row.
    rarity: np.ndarray
    by_feature: np.ndarray
    by_meaning: np.ndarray  # A row for each dimension of a vector: none if fitted on words alone.

    def scores(self, text: str, vector: np.ndarray | None = None) -> Scores:
        rows = [self.features[each] for each in _features(text) if each in self.features]
        rarity = self.rarity[rows]
        logits = self.bias + rarity @ self.by_feature[rows] / max(np.sqrt(rarity @ rarity), 1)
        if vector is not None:
            logits += vector @ self.by_meaning
        odds = np.exp(logits - logits.max())
        return dict(zip(self.kinds, (odds / odds.sum()).tolist(), strict=True))

    def save(self, file: IO[bytes]) -> None:
        arrays: dict[str, Any] = self._asdict() | {"features": list(self.features)}
        np.savez(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            features = {feature: row for row, feature in enumerate(saved["features"].tolist())}
            return cls(**{**saved, "kinds": saved["kinds"].tolist(), "features": features})


def fit(topic: str, embed: Callable[[Sequence[str]], np.ndarray] | None = None) -> Classifier:
    """From a topic's examples: their words and, with `embed`, their meaning too."""
    # These take a second to import, and the result is kept.
    from scipy.sparse import hstack
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    texts, kinds = zip(*examples(topic), strict=True)
    words = TfidfVectorizer(analyzer=_features)
    vectors = embed(texts) if embed else np.zeros((len(texts), 0))
    # Centred and scaled, since the spread of vectors differs between models.
    centre = vectors.mean(axis=0)
    scale = TOPICS[topic] / max(float(np.linalg.norm(vectors - centre)) / len(texts) ** 0.5, 1e-9)
    model = LogisticRegression(C=LOOSENESS, max_iter=300)
    model.fit(hstack([words.fit_transform(texts), (vectors - centre) * scale]).tocsr(), kinds)

    weights, bias = model.coef_.T, model.intercept_
    if len(model.classes_) == 2:  # It then gives only the second kind's odds against the first.
        weights, bias = weights * [0, 1], bias * [0, 1]
    features = {feature: row for row, feature in enumerate(words.get_feature_names_out())}
    by_feature, by_meaning = weights[: len(features)], weights[len(features) :] * scale
    bias = bias - centre @ by_meaning
    return Classifier(model.classes_.tolist(), bias, features, words.idf_, by_feature, by_meaning)


def kind_of(scores: Scores) -> str:
    return max(scores, key=scores.__getitem__)


def examples(topic: str) -> list[tuple[str, str]]:
    """Every language's sentences on a topic, each with its kind."""
    topics = (tomllib.loads(path.read_text("utf-8")) for path in _EXAMPLES)
    found = [
        (text, kind) for each in topics for kind, texts in each[topic].items() for text in texts
    ]
    if topic == "requests":
        # Nearly half of its own ask to forget, and it would expect as many in any chat.
        said = (text for other in TOPICS if other != topic for text, _ in examples(other))
        found += [(text, "other") for text in said if not FORGETTING.search(fold(text))]
    return found


@cache
def version() -> str:
    """Changes whenever a classifier would."""
    return sha256(b"".join(path.read_bytes() for path in (Path(__file__), *_EXAMPLES))).hexdigest()


def _features(text: str) -> set[str]:
    """Words, cut short in place of stemming, and their pairs. All numbers are one word."""
    tokens = ["0" if each.isdigit() else each[:6] for each in _TOKEN.findall(fold(text[:LONGEST]))]
    return {*tokens, *map(" ".join, pairwise(["^", *tokens, "$"]))}
