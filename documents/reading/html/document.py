"""Reading HTML as a browser shows it."""

import textwrap

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from documents.reading.html.showing import keep_what_shows
from documents.reading.limits import check_length
from documents.reading.omissions import LeftOut
from documents.reading.sections import Section, marked_heading, under_marked_headings
from documents.reading.signs import TICKED, UNTICKED, subscript, superscript, with_address
from documents.reading.survey import survey_html
from documents.reading.tables import Cell, Grid, is_layout, table_of
from language.numerals import numeral

_LIST_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}


def read_html(html: str, left_out: LeftOut) -> list[Section]:
    survey_html(html)
    soup = BeautifulSoup(html, "lxml")
    keep_what_shows(soup, left_out)
    _keep_tables_of_data(soup)
    return under_marked_headings(_PlainConverter().convert_soup(soup))


def _keep_tables_of_data(soup: BeautifulSoup) -> None:
    """Tables that only lay out the page, and cells that are in no row, become plain blocks."""
    for part in soup.find_all(("tr", "td", "th")):
        wrapper = part.parent  # Old pages put a form or a font around rows and cells.
        if wrapper and wrapper.name in ("form", "font", "div", "span", "b", "a", "center"):
            wrapper.unwrap()
    kept: set[int] = set()
    for table in soup.find_all("table"):
        rows = [row for group in _row_groups(table) for row in group]
        if table.get("role") != "presentation" and not is_layout([len(row) for row in rows]):
            kept.update(map(id, (table, *(cell for row in rows for cell in row))))
    for element in soup.find_all(("table", "td", "th")):
        if id(element) not in kept:
            element.name = "div"


def _row_groups(table: Tag) -> list[list[list[Tag]]]:
    """The cells of each row of its head, bodies and foot. No cell spans two such groups."""
    groups = [table, *table.find_all(("thead", "tbody", "tfoot"), recursive=False)]
    groups.sort(key=lambda group: (group.name != "thead", group.name == "tfoot"))
    return [[_children(row, "td", "th") for row in _children(group, "tr")] for group in groups]


def _children(element: Tag, *names: str) -> list[Tag]:
    return [child for child in element.children if isinstance(child, Tag) and child.name in names]


def _number(element: Tag, attribute: str, default: int) -> int:
    written = str(element.get(attribute, "")).strip()[:9]
    return int(written) if written.isdecimal() else default


class _PlainConverter(MarkdownConverter):
    """Markdown for lists and tables, and bare words for the rest."""

    def __init__(self) -> None:
        super().__init__(
            strip=["b", "strong", "i", "em"],
            escape_asterisks=False,
            escape_underscores=False,
            wrap=True,  # With no width, this undoes the line breaks of the HTML's source.
            wrap_width=None,
        )
        self._next_numbers: dict[int, int] = {}  # By the id of each list.
        self._cells: dict[int, Cell] = {}

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        self._cells[id(el)] = Cell(text.strip())
        return ""

    convert_th = convert_td

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        head_rows = len(_children(head[0], "tr")) if (head := _children(el, "thead")) else 0
        table = table_of([row for rows in _row_groups(el) for row in self._grid(rows)], head_rows)
        if "_inline" in parent_tags:
            return f" {text} {table.inline()} "
        return f"\n\n{text.strip()}\n\n{table.markdown()}\n\n"

    def _grid(self, rows: list[list[Tag]]) -> Grid:
        places: list[dict[int, Cell]] = [{} for _ in rows]
        covered = 0
        for top, row in enumerate(rows):
            left = 0
            for element in row:
                while left in places[top]:
                    left += 1
                across = range(left, left + min(_number(element, "colspan", 1) or 1, 1000))
                down = places[top : top + (_number(element, "rowspan", 1) or len(rows))]
                check_length(covered := covered + len(across) * len(down))
                for place in down:
                    place.update(dict.fromkeys(across, self._cells[id(element)]))
        return [[row.get(n) or Cell() for n in range(max(row, default=-1) + 1)] for row in places]

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        # The library counts the items above each item anew, which takes minutes in a long list.
        bullet = "- "
        if (items := el.parent) and items.name == "ol":
            step = -1 if items.has_attr("reversed") else 1
            if id(items) not in self._next_numbers:
                first = 1 if step > 0 else len(_children(items, "li"))
                self._next_numbers[id(items)] = _number(items, "start", first)
            number = _number(el, "value", self._next_numbers[id(items)])
            self._next_numbers[id(items)] = number + step
            bullet = f"{numeral(number, _LIST_STYLES.get(str(items.get('type')), ''))}. "
            if text.lstrip().startswith("\0"):  # A numbered heading.
                _, level, rest = text.split("\0", 2)
                return f"\0{level}\0{bullet}{rest}"
        item = textwrap.indent(text, " " * len(bullet)).strip()
        return f"{bullet}{item}\n" if item else "\n"

    def convert_hN(self, n: int, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f" {text} " if "_inline" in parent_tags else marked_heading(n, text)

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        in_heading = not parent_tags.isdisjoint(("h1", "h2", "h3", "h4", "h5", "h6"))
        return text if in_heading else with_address(text, str(el.get("href", "")))

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return str(el.get("alt", ""))

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return superscript(text)

    def convert_sub(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return subscript(text)

    def convert_strike(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"~~{text}~~"

    def convert_input(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        kind = str(el.get("type", "")).lower()
        if kind in ("checkbox", "radio"):
            return TICKED if el.has_attr("checked") else UNTICKED
        return "" if kind in ("hidden", "password") else str(el.get("value", ""))

    def convert_select(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        chosen = el.find_all("option", selected=True) or el.find_all("option", limit=1)
        return ", ".join(option.get_text(strip=True) for option in chosen)
