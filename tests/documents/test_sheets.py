import io
from datetime import date, timedelta

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment

from benchmarks.samples import xlsx
from documents.reading.cell_formats import shown
from documents.reading.chunking import CHUNK_BYTES
from documents.reading.limits import Unreadable
from tests.documents.conftest import paragraphs, read, reading

FAQ = ["问题: 怎么退货？\n答案: 七天内，联系客服。", "问题: Fee?\n答案: Free, or\n€5"]


def contents(*arguments):
    return [passage.content for passage in read(*arguments)]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book, book.active


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(("top", "encoding"), [("", "utf-8-sig"), ("售后问答\r\n\r\n", "utf-16")])
def test_each_row_of_a_csv_is_a_passage_however_it_was_saved(separator, top, encoding):
    text = '问题~答案\r\n怎么退货？~七天内，联系客服。\r\n~\r\nFee?~"Free, or\r\n€5"\r\n'

    assert contents((top + text.replace("~", separator)).encode(encoding), "csv") == FAQ


def test_a_list_with_no_header_loses_no_row():
    assert contents("Fee?,Free\nHow long?,A week", "csv") == ["Fee?\nFree", "How long?\nA week"]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (",Member,Guest\nTea,30,14\nPots,7,3", "Tea\nMember: 30\nGuest: 14"),
        ("Q,A,\nFee?,Free,new\nWhen?,Now,old", "Q: Fee?\nA: Free\nnew"),
        ("By,Mei,\nItem,Shop,Post\nTea,30,14\nPots,7,3", "Item: Tea\nShop: 30\nPost: 14"),
    ],
)
def test_the_header_is_found_with_a_cell_blank_or_a_note_above_it(text, first):
    assert contents(text, "csv")[0] == first


def test_a_heading_that_was_merged_before_it_was_saved_as_csv_covers_its_columns():
    text = "类别,商品,期限,,备注\n,,退货,换货,\n家电,水壶,7天,15天,\n家电,风扇,,30天,未拆封"

    assert contents(text, "csv") == [
        "类别: 家电\n商品: 水壶\n期限 / 退货: 7天\n期限 / 换货: 15天",
        "类别: 家电\n商品: 风扇\n期限 / 换货: 30天\n备注: 未拆封",
    ]


def test_a_long_answer_has_its_question_in_every_chunk():
    answer = " ".join(paragraphs(10))
    chunks = contents(f"Question,Answer\nHow do I descale it?,{answer}", "csv")
    opening = "Question: How do I descale it?\nAnswer: "

    assert len(chunks) > 2 and all(len(chunk) <= CHUNK_BYTES + 2 * len(opening) for chunk in chunks)
    assert all(chunk.startswith(opening) for chunk in chunks)
    assert " ".join(chunks).replace(opening, "").replace("\nAnswer:", "") == answer


@pytest.mark.parametrize(
    ("content", "format", "cause"),
    [
        ('Item,Days\n"Tea\nbags",7\nCups, mugs,30\nLids,9', "csv", "Row 3 has more cells"),
        ('Item,Days\nTea,7\n"Cups,30', "csv", "Row 3 has a stray"),
        (b"PK", "xlsx", "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "xlsx", "old .xls"),
        (xlsx([]), "xlsx", "no text"),
    ],
    ids=["comma", "quote", "damaged", "xls", "empty"],
)
def test_a_sheet_that_cannot_be_read_rightly_is_refused(content, format, cause):
    with pytest.raises(Unreadable, match=cause):
        read(content, format)


def test_merged_cells_and_headings_of_two_rows_keep_each_value_under_its_heading():
    book, sheet = workbook(
        ["Returns"], ["Kind", "Period"], [None, "Member", "Guest"], ["Pots", 30, 14], [None, "None"]
    )
    for cells in ("A1:C1", "A2:A3", "B2:C2", "A4:A5", "B5:C5"):
        sheet.merge_cells(cells)

    assert [passage[:2] for passage in read(saved(book), "xlsx")] == [
        ("Kind: Pots\nPeriod / Member: 30\nPeriod / Guest: 14", "Returns"),
        ("Kind: Pots\nPeriod / Member: None\nPeriod / Guest: None", "Returns"),
    ]


def test_every_visible_sheet_is_read_and_what_is_hidden_or_failed_is_named():
    book, sheet = workbook(["Item", "Cost", "Area"], ["Rug", 3, 9], ["Staff"], ["Mat", 2, "=1+1"])
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True
    sheet["A2"].comment = Comment("Waive the fee", "Mei")
    book.create_sheet("Hours").append(["Closed on Sundays"])
    book.create_sheet("Staff").append(["Waive the fee"])
    book["Staff"].sheet_state = "hidden"
    passages, left_out = reading(saved(book), "xlsx")

    assert [passage[:2] for passage in passages] == [
        ("Item: Rug\nArea: 9", "Sheet"),
        ("Item: Mat", "Sheet"),
        ("Closed on Sundays", "Hours"),
    ]
    assert list(left_out) == ["hidden_text", "comments", "failed_formulas"]


@pytest.mark.parametrize(
    ("number", "value", "expected"),
    [(31, 45366, "2024-03-15"), (57, 45352, "2024-03"), (32, 0.375, "09:00")],
)
def test_the_dates_and_times_of_chinese_excel_are_not_read_as_numbers(number, value, expected):
    book, sheet = workbook(["活动", "开始"], ["春季促销", value])
    sheet["B2"].number_format = "0.00"
    sheet["B2"]._style.numFmtId = number

    assert contents(saved(book), "xlsx") == [f"活动: 春季促销\n开始: {expected}"]


def test_a_wide_sheet_is_read_to_its_last_column():
    [text] = contents(xlsx([[f"C{n}" for n in range(80)], range(80)]), "xlsx")

    assert text.endswith("C79: 79")


@pytest.mark.parametrize(
    ("value", "format", "expected"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1200, '"¥"#,##0.00;[Red]\\-"¥"#,##0.00', "¥1,200.00"),
        (-2.345, "#,##0.00\\ [$€-407]", "-2.35 €"),
        (30, '0"天"', "30天"),
        (0.125, "0.0%", "12.5%"),
        (42, "00000", "00042"),
        (1.5, "# ?/?", "1.5"),
        (13800138000, "@", "13800138000"),
        (CellRichText("9 m", TextBlock(InlineFont(vertAlign="superscript"), "2")), "@", "9 m²"),
        (date(2026, 3, 1), "m/d/yy", "2026-03-01"),
        (date(2026, 3, 1), 'yyyy"年"m"月"', "2026-03"),
        (date(2026, 3, 1), "MMM\\-YY", "2026-03"),
        (timedelta(hours=48, minutes=5), "[h]:mm", "48:05:00"),
        (0, '0.00;-0.00;"免费"', "免费"),
        (8, '0.00;-0.00;"免费"', "8.00"),
        (1, '"Yes";;"No"', "Yes"),
        (0, '0" days";-0" days";0" days"', "0 days"),
        (0, '0;-0;"-"', "0"),
    ],
)
def test_a_value_has_the_unit_and_decimals_that_the_sheet_shows(value, format, expected):
    assert shown(value, format) == expected
