"""Measuring markup before it is read.

The readers build trees of Python objects, and would take many seconds to reach a limit. These
checks build nothing, and stop as soon as one is passed.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from xml.parsers.expat import ExpatError

from lxml import etree

from documents.reading.child import quick_step
from documents.reading.limits import (
    MAX_DEPTH,
    MAX_NODES,
    MAX_TAGS,
    MAX_UNPACKED_MB,
    MAX_XML_MB,
    TooLarge,
    check_count,
    check_length,
)

# What the readers of DOCX and XLSX raise for a damaged file. They have no error of their own.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ExpatError),
    *(ArithmeticError, SyntaxError, LookupError, TypeError, ValueError, AttributeError),
)
OLE_FILE = b"\xd0\xcf\x11\xe0"  # How an old or an encrypted Office file starts.
NOT_CONTENT = frozenset({"title", "script", "style", "template", "nav", "svg"})
# Such as word/document.xml and xl/styles.xml. Deeper parts are not read, or are read as streams.
_LOADED_WHOLE = re.compile(r"([^/]+/)?[^/]+\.xml|.*\.rels")


def survey_html(html: str) -> None:
    check_count(html.count("<"), MAX_TAGS, "tags")
    parser = etree.HTMLParser(target=_Counter(), huge_tree=True)
    # In pieces, so that the time limit is on one absurd tag and not on a long page.
    for start in range(0, len(html) or 1, 2**20):
        with quick_step():
            parser.feed(html[start : start + 2**20])
    with quick_step():
        parser.close()


def survey_office_file(data: bytes, *, count_text: bool) -> None:
    """Check a DOCX or XLSX, which is a zip archive of XML. A damaged one raises `DAMAGE`."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        xml = [member for member in members if member.filename.endswith(".xml")]
        for parts, limit, name in ((members, MAX_UNPACKED_MB, "content"), (xml, MAX_XML_MB, "XML")):
            if sum(part.file_size for part in parts) > limit * 2**20:
                raise TooLarge(
                    f"The file is too large: it unpacks to more than {limit} MB of {name}."
                )
        counter = _Counter(count_text)
        for member in members:
            if member.file_size and _LOADED_WHOLE.fullmatch(member.filename):
                parser = etree.XMLParser(target=counter, resolve_entities=False, huge_tree=True)
                # Whether a malformed part matters is for the reader to say.
                with archive.open(member) as part, suppress(etree.XMLSyntaxError):
                    while piece := part.read(2**20):
                        with quick_step():
                            parser.feed(piece)


class _Counter:
    """A target for lxml's parsers, which call it in place of building a tree."""

    def __init__(self, count_text: bool = True) -> None:
        self.nodes = self.characters = 0
        self.in_text = [count_text]  # For each open element, whether its text counts.

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.in_text.append(self.in_text[-1] and tag not in NOT_CONTENT)
        # A cell is written out once for each column that it spans.
        span = attributes.get("colspan", "")[:4]
        self.nodes += 1 + len(attributes) + (int(span) if span.isdecimal() else 0)
        check_count(self.nodes, MAX_NODES, "elements and attributes")
        check_count(len(self.in_text) - 1, MAX_DEPTH, "levels of nesting")

    def end(self, tag: str) -> None:
        self.in_text.pop()

    def data(self, text: str) -> None:
        if self.in_text[-1]:
            self.characters += len(" ".join(text.split()))
            check_length(self.characters)

    def close(self) -> None:
        pass
