"""Rewriting a DOCX to hold, as plain runs of text, just what Word shows.

anydoc, which reads it next, would give hidden text, flatten superscripts, drop symbols and
form fields, and write Chinese numbering in figures.
"""

import io
import re
import zipfile
from functools import cache
from itertools import groupby
from typing import Any

from lxml import etree

from documents.reading.omissions import LeftOut, Omission
from documents.reading.signs import SHIFTS, TICKED, UNTICKED, symbol
from language.numerals import STYLES, numeral

Element = Any
Looks = dict[str, str]

_TEXT_PART = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_NOT_READ = {
    re.compile(r"word/comments\.xml"): Omission.COMMENTS,
    re.compile(r"word/(header|footer)\d*\.xml"): Omission.HEADERS_AND_FOOTERS,
}
_OFF = ("0", "false", "off")
_STYLED_NUMBER = re.compile("\ufdd0(\\w+) (\\d+)\ufdd1")  # Unicode keeps these two for programs.


def as_shown(data: bytes, left_out: LeftOut) -> bytes:
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True)
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):

        def parse(name: str) -> Element:
            root = etree.fromstring(old.read(name), parser)
            etree.strip_elements(root, etree.Entity, with_tail=False)
            return root

        names = dict.fromkeys(name for name in old.namelist() if name.endswith((".xml", ".rels")))
        styles = _Styles(parse("word/styles.xml") if "word/styles.xml" in names else None)
        for name in names:
            if _TEXT_PART.fullmatch(name):
                _rewrite_text(root := parse(name), styles, left_out)
                new.writestr(name, etree.tostring(root, encoding="utf-8"))
            elif name == "word/numbering.xml":
                _mark_numbers(root := parse(name))
                new.writestr(name, etree.tostring(root, encoding="utf-8"))
            elif kinds := [kind for part, kind in _NOT_READ.items() if part.fullmatch(name)]:
                if any(map(str.isalpha, _text(parse(name)))):
                    left_out.add(kinds[0])
            else:
                new.writestr(name, old.read(name))
    return file.getvalue()


def with_numerals(text: str) -> str:
    """Finishes the numbers that `as_shown` marked and anydoc has counted."""
    text = _STYLED_NUMBER.sub(lambda found: numeral(int(found[2]), found[1]), text)
    return re.sub("\ufdd0\\w+ |\ufdd1", "", text)  # anydoc knew the style.


class _Styles:
    def __init__(self, root: Element | None) -> None:
        found = () if root is None else root.iterfind("{*}style")
        self._by_id = {_value(style, "styleId"): style for style in found}
        self.looks = cache(self._looks)

    def _looks(self, name: str | None) -> Looks:
        if not name or (style := self._by_id.pop(name, None)) is None:  # Styles may form a ring.
            return {}
        return self.looks(_value(style.find("{*}basedOn"))) | _looks(style.find("{*}rPr"))

    def of(self, properties: Element | None, inherited: Looks) -> Looks:
        own = _looks(properties)
        return inherited | self.looks(own.get("rStyle")) | own


def _rewrite_text(root: Element, styles: _Styles, left_out: LeftOut) -> None:
    for paragraph in list(root.iter("{*}p")):
        inherited = styles.looks(_value(paragraph.find("{*}pPr/{*}pStyle")))
        shifts = []
        for run in list(paragraph.iter("{*}r")):
            if next(run.iterancestors("{*}p"), None) is not paragraph:
                continue  # It is in a text box.
            looks = styles.of(run.find("{*}rPr"), inherited)
            if looks.get("vanish", "0") not in _OFF:
                if _text(run).strip():
                    left_out.add(Omission.HIDDEN_TEXT)
                run[:] = run.findall("{*}fldChar")  # A field's start and end must stay paired.
            shifts.append((looks.get("vertAlign") or _moved(looks, run), run))
        # Word splits text into runs wherever it was edited.
        for shift, runs in groupby(shifts, lambda each: each[0]):
            if shift in SHIFTS and (texts := [t for _, r in runs for t in r.iterfind("{*}t")]):
                whole = SHIFTS[shift]("".join(text.text or "" for text in texts))
                for text in texts:
                    text.text, whole = whole, ""
        mark = styles.of(paragraph.find("{*}pPr/{*}rPr"), inherited)
        if ("del" in mark or mark.get("vanish", "0") not in _OFF) and not _text(paragraph):
            paragraph.clear()  # It takes no number.
    for sign in list(root.iter("{*}sym", "{*}noBreakHyphen", "{*}ruby", "{*}ffData")):
        _spell_out(sign, left_out)
    for drawn in root.iter("{*}pic", "{*}imagedata", "{*}chart", "{*}OLEObject", "{*}altChunk"):
        is_picture = _name(drawn) in ("pic", "imagedata")
        left_out.add(Omission.PICTURES if is_picture else Omission.EMBEDDED_OBJECTS)


def _moved(looks: Looks, run: Element) -> str:
    """LibreOffice saves some superscripts as a few small figures, moved off the line."""
    rise = looks.get("position", "0")
    if rise == "0" or "sz" not in looks or not re.fullmatch(r"[-+−]?\d{1,2}", _text(run)):
        return ""
    return "subscript" if rise.startswith("-") else "superscript"


def _spell_out(sign: Element, left_out: LeftOut) -> None:
    text = etree.Element(etree.QName(etree.QName(sign).namespace, "t"))
    match _name(sign):
        case "sym":
            text.text = symbol(_value(sign, "font") or "", int(_value(sign, "char") or "0", 16))
            if text.text is None:
                left_out.add(Omission.UNREADABLE_TEXT)
        case "noBreakHyphen":
            text.text = "-"
        case "ruby":
            text.text = "".join(map(_text, sign.iterfind("{*}rubyBase")))
        case "ffData":
            sign, text.text = sign.getparent(), _filled_in(sign)
    sign.addprevious(text)


def _filled_in(field: Element) -> str:
    if box := _looks(field.find("{*}checkBox")):
        return UNTICKED if box.get("checked", box.get("default", "0")) in _OFF else TICKED
    choice = _looks(field.find("{*}ddList"))
    place = int(choice.get("result", choice.get("default", "0")))
    return "".join([_value(entry) or "" for entry in field.iter("{*}listEntry")][place : place + 1])


def _mark_numbers(root: Element) -> None:
    """Put the name of its style beside each number in a label such as 第%1章."""
    for levels in root.iter("{*}abstractNum", "{*}lvlOverride"):
        styles = {
            f"%{int(_value(level, 'ilvl') or 0) + 1}": _value(level.find(".//{*}numFmt"))
            for level in levels.iterfind("{*}lvl")
        }
        for label in levels.iterfind("{*}lvl/{*}lvlText"):
            if _looks(label.getparent()).get("isLgl", "0") in _OFF:  # Or else all are in figures.
                for attribute, text in label.items():
                    for place, style in styles.items():
                        if style in STYLES:
                            text = text.replace(place, f"\ufdd0{style} {place}\ufdd1")
                    label.set(attribute, text)


def _looks(properties: Element | None) -> Looks:
    return {} if properties is None else {_name(each): _value(each) or "1" for each in properties}


def _value(element: Element | None, name: str = "val") -> str | None:
    return None if element is None else element.get(element.tag.rpartition("}")[0] + "}" + name)


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _text(element: Element) -> str:
    return "".join(element.itertext("{*}t", with_tail=False))
