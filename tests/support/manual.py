"""The manual's snippets, for the tests that run them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
READMES = ["README.md", "README.zh.md"]


def snippets(page, language):
    """The page's blocks of code whose language matches that pattern."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)
    return [code for name, code in blocks if re.fullmatch(language, name)]
