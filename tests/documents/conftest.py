import random
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

FILES = Path(__file__).parent / "files"


@pytest.fixture
def upload(admin):
    def upload(name, data=None, **fields):
        file = SimpleUploadedFile(name, (FILES / name).read_bytes() if data is None else data)
        body = {"external_id": "manual", "file": file, **fields}
        return admin.client.post("/api/v1/documents", body)

    return upload


def paragraphs(count, seed=0, chinese=False):
    """Made-up prose, a fifth of a page to a paragraph."""
    draw = random.Random(seed)
    words = [
        "kettle",
        "lid",
        "filter",
        "water",
        "boils",
        "base",
        "cord",
        "switch",
        "warranty",
        "covers",
        "spout",
        "the",
        "a",
        "of",
    ]

    def sentence():
        if chinese:
            return (
                "".join(
                    draw.choices("水壶盖滤网烧开底座电线保修覆嘴的了在", k=draw.randint(10, 40))
                )
                + "。"
            )
        return " ".join(draw.choices(words, k=draw.randint(6, 24))).capitalize() + ". "

    return ["".join(sentence() for _ in range(draw.randint(2, 11))).strip() for _ in range(count)]
