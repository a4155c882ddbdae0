"""Putting any embedder's cosines on one scale.

Unrelated sentences are 0.1 apart to one model and 0.75 to another, so no fixed cosine can mean
"relevant". Each model is asked once, on the sentences below, where its own levels lie.
"""

from collections.abc import Collection

import numpy as np

from search.embedding import Embedder, embedder
from search.embedding.once import once

# A question and its answer, in few shared words. No answer bears on another's question.
PAIRS = [
    ("Is there anything I shouldn't drink?", "I can't digest milk."),
    ("What do I drive?", "I bought a used Toyota last spring."),
    ("Why was my account locked?", "I typed the wrong password five times."),
    ("Which language should we write in?", "Please always reply to me in Spanish."),
    ("What happened to my laptop?", "The screen cracked when it fell off the desk."),
    ("When does my contract end?", "My lease runs until next August."),
    ("我平时做什么运动？", "我每周去游泳两次。"),
    ("行李出了什么事？", "托运的箱子在机场弄丢了。"),
    ("他买的是哪种保险？", "我给全家投保了重疾险。"),
    ("家里供暖正常吗？", "暖气片一直不热，屋里很冷。"),
    ("我在学什么乐器？", "我报了钢琴课。"),
    ("衣服为什么要退？", "这件外套洗了一次就掉色。"),
]
# Keeps a model that can hardly tell these apart from having its noise magnified.
_LEAST_SPAN = 0.02


def similarities(cosines: Collection[float], model: str) -> np.ndarray:
    """That model's cosines, rescaled so that unrelated text is 0 and a typical answer is 1."""
    if not cosines:
        return np.empty(0)
    unrelated, answer = levels(embedder(model))
    return (np.fromiter(cosines, float) - unrelated) / max(answer - unrelated, _LEAST_SPAN)


@once
def levels(model: Embedder) -> tuple[float, float]:
    """The model's mean cosine between a question and unrelated text, and its answer."""
    questions, answers = zip(*PAIRS, strict=True)
    cosines = model.queries(questions) @ model.passages(answers).T
    paired = np.eye(len(PAIRS), dtype=bool)
    return float(cosines[~paired].mean()), float(cosines[paired].mean())
