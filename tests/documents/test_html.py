import pytest

from documents.reading.limits import Unreadable
from tests.documents.conftest import read, reading, rows_of, text_of


def test_merged_and_empty_cells_keep_each_value_under_its_heading():
    html = """<table><caption>Returns</caption>
    <tr><th rowspan=2>Kind<th rowspan=2>Item<th colspan=2>Period<tr><th>Member<th>Guest
    <tr><td rowspan=2>Appliance<td>Kettle<td>30 days<td>14 days<tr><td>Fridge<td><td>7 days
    <tr><td>Food<td>Tea | coffee<td colspan=2><p>No<p>returns</table>"""
    text = text_of(html, "html")

    assert text.startswith("Returns\n")
    assert rows_of(text) == [
        ["Kind", "Item", "Period / Member", "Period / Guest"],
        ["Appliance", "Kettle", "30 days", "14 days"],
        ["Appliance", "Fridge", "", "7 days"],
        ["Food", r"Tea \| coffee", "No returns", "No returns"],
    ]


def test_a_table_that_only_lays_out_the_page_is_read_as_text():
    inner = "<table><tr><td>Item<td>Days<tr><td>Tea<td>7</table>"
    [passage] = read(f"<table><tr><td><h2>Returns</h2>{inner}<td>Call us.</table>", "html")

    assert passage.section == "Returns"
    assert rows_of(passage.content) == [["Item", "Days"], ["Tea", "7"]]


def test_a_table_with_careless_markup_loses_nothing():
    html = "<table><form><tr><td>Item<td>Days</tr></form><tr><td>Tea<td>7</tr><td>Ask us</table>"
    text = text_of(html, "html")

    assert rows_of(text) == [["Item", "Days"], ["Tea", "7"]]
    assert "Ask us" in text


@pytest.mark.parametrize("around", ["<blockquote>", "<ol><li>", "<ul><li>", "<dl><dd>"])
def test_a_table_in_a_quotation_or_a_list_has_its_headings_in_every_chunk(around):
    rows = "".join(f"<tr><td>Kettle {n}<td>{n} days" for n in range(150))
    long = f"<tr><td>Tea<td>{'Keep it sealed. ' * 150}"
    chunks = [p.content for p in read(f"{around}<table><tr><td>Item<td>Terms{rows}{long}", "html")]

    assert len(chunks) > 3
    assert all("| Item | Terms |" in c or c.startswith("Item: Tea\nTerms: Keep") for c in chunks)


def test_a_heading_in_a_numbered_list_has_its_number():
    [passage] = read("<ol start=2><li><h1>Returns</h1></li></ol><p>Free.", "html")

    assert passage[:2] == ("Free.", "2. Returns")


def test_a_table_inside_a_cell_keeps_its_own_headings():
    inner = "<table><tr><td>Item<td>Days<tr><td>Tea<td>7</table>"
    text = text_of(f"<table><tr><td>Shop<td>Terms<tr><td>Leeds<td>{inner}</table>", "html")

    assert rows_of(text)[1] == ["Leeds", "Item: Tea, Days: 7"]


def test_marks_and_filled_fields_are_read_as_they_are_shown():
    html = """<p>10<sup>5</sup> H<sub>2</sub>O 1<sup>st</sup> 2<sup>k+1</sup> <s>9</s>
    <input type=checkbox checked>Tea <input type=radio>Milk <input value=Leeds>
    <input type=hidden value=token> <select><option>S<option selected>XL</select></p>
    <ol type=i start=3><li>Fill<li value=9>Boil</ol>"""

    assert " ".join(text_of(html, "html").split()) == (
        "10⁵ H₂O 1st 2^(k+1) ~~9~~ ☒Tea ☐Milk Leeds XL iii. Fill ix. Boil"
    )


def test_what_a_browser_hides_is_left_out_and_named():
    html = """<style>.staff, .tab { display: none } .tab.on { display: block }
    @media print { .wide { display: none } }</style><p class=staff>Waive<p hidden>the
    <p style="DISPLAY:none"><b>fee</b><p class="tab on">Free<p class=wide>returns<embed>"""
    [passage], left_out = reading(html, "html")

    assert passage.content.split() == ["Free", "returns"]
    assert list(left_out) == ["embedded_objects", "hidden_text"]


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ('<meta charset="GBK">', "gbk"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=gb2312">', "gbk"),
        ("<meta charset=big5>", "big5"),
        ("<meta charset=gbk>", "utf-8"),  # Saved again, by an editor that left the tag alone.
        ("", "utf-16"),
    ],
)
def test_a_page_is_read_in_the_encoding_that_it_declares(head, encoding):
    assert text_of(f"{head}<p>七天退貨。".encode(encoding), "html") == "七天退貨。"


@pytest.mark.parametrize("head", ["", "<meta charset=utf-16>", "<meta charset=zlib>"])
def test_the_encoding_of_a_page_is_never_guessed(head):
    with pytest.raises(Unreadable, match="name its encoding"):
        read(f"{head}<p>七天退货。 ".encode("gbk"), "html")
