"""One pure function ranks memories, messages and documents."""

from dataclasses import dataclass

import numpy as np

REACH = 2
ROW = np.dtype(
    [
        ("id", ">i8"),
        ("item", ">i8"),
        ("thread", ">i8"),
        ("position", ">i4"),
        ("length", ">i4"),
        ("created", ">f8"),
        ("touched", ">f8"),
        ("importance", ">f8"),
        ("asks", "?"),
        ("is_message", "?"),
    ]
)


@dataclass(frozen=True)
class Evidence:
    rows: np.ndarray
    cosine: np.ndarray
    keywords: np.ndarray
    identifier: np.ndarray
    speaker: np.ndarray


def rank(evidence: Evidence) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    signals = {
        "meaning": np.clip(evidence.cosine - 0.55, 0, None) * 6,
        "keywords": evidence.keywords,
        "identifier": evidence.identifier * 4,
    }
    total = sum(signals.values()) + np.zeros(len(evidence.rows))
    order = np.lexsort((-evidence.rows["created"], -total))
    first = np.unique(evidence.rows["item"][order], return_index=True)[1]
    return order[np.sort(first)], {name: part / (total + 2) for name, part in signals.items()}
