"""The way in: choose the reader, and keep it within its limits.

A small PDF or DOCX can take any amount of memory or time, or crash its parser. So all but short,
simple text is read by a child process, which is this module run as a program.
"""

import json
import resource
import subprocess
import sys
from contextlib import suppress

from documents.reading.chunking import cut
from documents.reading.markup import read_docx, read_html, read_markdown
from documents.reading.parts import (
    MAX_MEMORY_MB,
    MAX_SECONDS,
    Passage,
    Reading,
    Section,
    Unreadable,
    check_length,
)
from documents.reading.pdf import read_pdf
from tenants.text import storable

SHORT_BYTES = 100_000
_EXHAUSTED = "The file is damaged, or too large or too deeply nested to read in {}. Split it."


def read(data: bytes, format: str, encoding: str) -> Reading:
    """Raises `Unreadable`. Nothing that the file links to is fetched, and nothing in it is run."""
    if format in ("text", "markdown") and len(data) <= SHORT_BYTES:
        return _read(data, format, encoding)
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, format, encoding],
            input=data,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # A parser's complaints may quote the file.
            timeout=MAX_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise Unreadable(_EXHAUSTED.format(f"{MAX_SECONDS} seconds")) from None
    except subprocess.CalledProcessError:
        raise Unreadable(_EXHAUSTED.format(f"{MAX_MEMORY_MB} MB of memory")) from None
    match json.loads(child.stdout):
        case [passages, scanned_pages]:
            return Reading([Passage(*passage) for passage in passages], scanned_pages)
        case cause:
            raise Unreadable(cause)


def _read(data: bytes, format: str, encoding: str) -> Reading:
    scanned_pages: list[int] = []
    match format:
        case "pdf":
            sections, scanned_pages = read_pdf(data)
        case "docx":
            sections = read_docx(data)
        case "html":
            sections = read_html(_decode(data, encoding))
        case "markdown":
            sections = read_markdown(_decode(data, encoding))
        case _:
            sections = [Section((), _decode(data, encoding))]
    check_length(sum(len(section.text) for section in sections))
    passages = [
        Passage(storable(content).replace("\xa0", " "), storable(name), page)
        for section in sections
        for content, name, page in cut(section)
    ]
    if not passages:
        raise Unreadable("The document has no text. If it is scanned, run OCR on it first.")
    return Reading(passages, scanned_pages)


def _decode(data: bytes, encoding: str) -> str:
    cure = "Save it as UTF-8, or name its encoding, such as gb18030 or utf-16."
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise Unreadable(f"The file's encoding is not {encoding}. {cure}") from None
    if "\0" in text:
        raise Unreadable(f"The file is binary, or its encoding is not {encoding}. {cure}")
    return storable(text).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _serve_parent(format: str, encoding: str) -> None:
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_MB * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        answer: Reading | str = _read(sys.stdin.buffer.read(), format, encoding)
    except Unreadable as error:
        answer = str(error)
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    _serve_parent(*sys.argv[1:])
