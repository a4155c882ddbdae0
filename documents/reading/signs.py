"""Writing in plain text what a page shows by position, as a link or with a font of symbols."""

TICKED, UNTICKED = "☒", "☐"

_FIGURES = "0123456789+-−=()"
_RAISED = str.maketrans(_FIGURES + "n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ")
_LOWERED = str.maketrans(_FIGURES, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
# These fonts draw a sign in place of each letter, and files hold the letter.
_FONTS = {
    "wingdings2": dict(zip("OPQRST£", "✗✓☒☑☒☒☐", strict=True)),
    "wingdings": dict(zip("ûüýþx¨oqlnu§Øvàè", "✗✓☒☑☒☐☐☐••••••→→", strict=True)),
    "symbol": dict(zip(" ·£³¹»±´¸°®-mWDabp", " •≤≥≠≈±×÷°→−μΩΔαβπ", strict=True)),
}


def superscript(text: str) -> str:
    return _shifted(text, _RAISED, "^")


def subscript(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


SHIFTS = {"superscript": superscript, "subscript": subscript}  # As Office files name them.


def with_address(words: str, address: str) -> str:
    """A link's words, and where it leads if that is elsewhere on the web."""
    is_worth_giving = address.startswith(("https://", "http://")) and address != words
    return f"{words} ({address})" if is_worth_giving and words.strip() else words


def _shifted(text: str, table: dict[int, int], mark: str) -> str:
    bare = text.strip()
    if all(ord(character) in table for character in bare):
        return text.translate(table)
    if bare in ("st", "nd", "rd", "th") or not any(map(str.isalnum, bare)):
        return text  # 1st and Acme® mean the same on the line.
    return text.replace(bare, f"{mark}{bare}" if len(bare) == 1 else f"{mark}({bare})")


def symbol(font: str, code: int) -> str | None:
    """The sign that a font of symbols draws, if it is a known one."""
    name = font.lower().replace(" ", "").replace("-", "")
    signs = next((signs for family, signs in _FONTS.items() if family in name), {})
    return signs.get(chr(code % 256)) if code >> 8 in (0, 0xF0) else None
