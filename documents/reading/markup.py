"""Reading Markdown, HTML and DOCX."""

import io
import re
import zipfile
import zlib
from xml.parsers.expat import ExpatError

import mammoth
from bs4 import BeautifulSoup, Tag
from markdown_it import MarkdownIt
from markdownify import MarkdownConverter

from documents.reading.parts import (
    MAX_TAGS,
    MAX_UNPACKED_MB,
    MAX_XML_MB,
    Section,
    Unreadable,
    under_headings,
)

_FRONT_MATTER = re.compile(r"\A---\n\w[\w-]*:.*\n(?:(?:[ \t]|- |\w[\w-]*:).*\n)*+---\n")
_INLINE_FILE = re.compile(r"data:[\w.+-]{1,40}/[\w.+-]{1,80};base64,[A-Za-z\d+/=]+")
_NOT_CONTENT = "title, script, style, template, nav, svg"
_OLE_FILE = b"\xd0\xcf\x11\xe0"


def read_markdown(text: str) -> list[Section]:
    text = _INLINE_FILE.sub("", _FRONT_MATTER.sub("", text))
    lines = text.split("\n")
    tokens = MarkdownIt().disable("inline").parse(text)
    headings = [
        (int(token.tag[1]), tokens[index + 1].content, token.map[0], token.map[1])
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    starts = [start for _, _, start, _ in headings] + [len(lines)]
    return under_headings(
        "\n".join(lines[: starts[0]]),
        (
            (level, heading, "\n".join(lines[end:following]))
            for (level, heading, _, end), following in zip(headings, starts[1:], strict=True)
        ),
    )


def read_html(html: str) -> list[Section]:
    if html.count("<") > MAX_TAGS:
        raise Unreadable(f"The document is too large: it may have {MAX_TAGS:,} tags. Split it.")
    soup = BeautifulSoup(html, "lxml")
    for element in soup.select(_NOT_CONTENT):
        element.extract()
    converter = _PlainConverter(
        strip=["b", "strong", "i", "em"],
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
        bullets="-",
        wrap=True,  # With no width, this undoes the line breaks of the HTML's source.
        wrap_width=None,
    )
    opening, *rest = converter.convert_soup(soup).split("\0")
    return under_headings(opening, zip(map(int, rest[::3]), rest[1::3], rest[2::3], strict=True))


def read_docx(data: bytes) -> list[Section]:
    if data.startswith(_OLE_FILE):
        raise Unreadable(
            "The file is encrypted, or is an old .doc. Save it as DOCX without a password."
        )
    try:
        check_unpacked_size(data)
        converted = mammoth.convert_to_html(
            io.BytesIO(data),
            style_map="p[style-name='Title'] => h1:fresh",
            include_embedded_style_map=False,
            external_file_access=False,
            convert_image=mammoth.images.img_element(lambda image: {}),
        )
    except (zipfile.BadZipFile, zlib.error, ExpatError, OSError, LookupError, ValueError):
        raise Unreadable("The file is damaged, or is not a DOCX.") from None
    return read_html(converted.value)


def check_unpacked_size(data: bytes) -> None:
    # zipfile unpacks no more of a member than the size that it declares.
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    xml = [member for member in members if member.filename.endswith(".xml")]
    for parts, limit, name in ((members, MAX_UNPACKED_MB, "content"), (xml, MAX_XML_MB, "XML")):
        if sum(part.file_size for part in parts) > limit * 2**20:
            raise Unreadable(f"The file is too large: it may unpack to {limit} MB of {name}.")


class _PlainConverter(MarkdownConverter):
    """Markdown for lists and tables, and bare words for the rest."""

    def convert_hN(self, n: int, el: Tag, text: str, parent_tags: set[str]) -> str:
        # No parsed text holds a NUL, so a paragraph that starts with "#" is not taken for this.
        return f" {text} " if "_inline" in parent_tags else f"\0{n}\0{el.get_text()}\0"

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        address = str(el.get("href", ""))
        worth_giving = address.startswith(("https://", "http://")) and address != text
        return f"{text} ({address})" if worth_giving and text.strip() else text

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return str(el.get("alt", ""))
