import ctypes
import io
import re
import textwrap
import zipfile
from itertools import count

import pypdfium2 as pdfium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdfium2 import raw

from documents.reading import child
from documents.reading import read as reader
from documents.reading.chunking import CHUNK_BYTES, cut
from documents.reading.limits import Unreadable
from documents.reading.sections import Section
from documents.reading.tables import Table
from tests.documents.conftest import FILES, paragraphs, read, reading, rows_of, text_of


def typeset(paragraphs, scanned=()):
    """A PDF whose lines flow from page to page, under a running head and over a page number."""
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, 90)]
    document, saved = pdfium.PdfDocument.new(), io.BytesIO()
    for number, first in enumerate(range(0, len(lines), 40), 1):
        page = document.new_page(595, 842)
        if number in scanned:
            picture = pdfium.PdfImage.new(document)
            picture.set_bitmap(pdfium.PdfBitmap.new_native(8, 8, raw.FPDFBitmap_Gray))
            picture.set_matrix(pdfium.PdfMatrix().scale(595, 842))
            page.insert_obj(picture)
        body = () if number in scanned else zip(lines[first : first + 40], count(740, -16))
        for text, height in [("Acme manual", 800), *body, (f"Page {number}", 40)]:
            line = raw.FPDFPageObj_NewTextObj(document, b"Helvetica", 10)
            wide = ctypes.create_string_buffer((text + "\0").encode("utf-16-le"))
            raw.FPDFText_SetText(line, ctypes.cast(wide, raw.FPDF_WIDESTRING))
            raw.FPDFPageObj_Transform(line, 1, 0, 0, 1, 60, height)
            raw.FPDFPage_InsertObject(page, line)
        page.gen_content()
    document.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "name", ["manual.html", "libreoffice.docx", "libreoffice.pdf", "chromium.pdf"]
)
def test_files_made_by_other_programs_are_read_with_their_headings_and_tables(name):
    warranty, returns = read((FILES / name).read_bytes(), format := name.split(".")[1])

    assert (warranty.section, returns.section) == ("Kettle K2 > Warranty", "Kettle K2 > 退货政策")
    assert (warranty.page, returns.page) == ((1, 2) if format == "pdf" else (None, None))
    assert warranty.content.startswith(
        "The warranty lasts 24 months from the day of delivery. It covers the heating element, "
        "the lid and the official filter, but not limescale, and it is void once the base"
    )
    assert "Gold 299 三年" in [
        " ".join(r.replace("|", "").split()) for r in warranty.content.split("\n")
    ]
    assert returns.content.startswith(
        "自签收之日起七天内可以无理由退货，商品须保持完好，并且附上发票和全部配件，"
        "运费由买家自行承担，长期会员每月可以享受一次免费上门取件。"
    )


def test_a_chinese_line_that_is_drawn_a_font_at_a_time_is_read_in_order():
    [passage] = read((FILES / "mixed-fonts.pdf").read_bytes(), "pdf")
    # A PDF does not record whether the gap beside a Chinese character was typed.
    assert passage.content.replace(" ", "") == "“金卡会员”可以——在App里——申请KettleK2的“以旧换新”。"
    assert "Kettle K2" in passage.content


def test_chinese_in_a_font_that_claims_twice_its_height_keeps_its_lines_apart():
    text = text_of((FILES / "tall-font.pdf").read_bytes(), "pdf").replace(" ", "")
    assert "☒同意☐不同意\n退款将在收到商品" in text
    assert "10m²。¹" in text


def test_markdown_is_cut_at_headings_but_not_inside_code():
    text = "---\ntags: a\n---\nHello.\n\n# A\n## B\n```\n# comment\n```\n"
    text += "C\n-\n### Closed on Sundays\n# D\nEnd"
    assert [passage[:2] for passage in read("\ufeff" + text.replace("\n", "\r\n"))] == [
        ("Hello.", ""),
        ("```\n# comment\n```\n\nClosed on Sundays", "A > B"),
        ("End", "D"),
    ]


def test_html_gives_its_words_without_scripts_or_menus():
    html = """<nav>Home</nav><script>alert(1)</script><p># 1 seller: a_b * 2&#0;</p>
    <p><a href="javascript:x()">Go</a> <a href="https://example.com/r">here</a></p>"""
    [passage] = read(html, "html")
    assert passage[:2] == ("# 1 seller: a_b * 2\ufffd\n\nGo here (https://example.com/r)", "")


def test_lists_keep_their_numbers_and_their_nesting():
    html = "<ol start=9><li>Fill</li><li>Boil<ul><li>Wait</li></ul></li></ol><ol><li>Pour</ol>"
    assert read(html, "html")[0].content == "9. Fill\n10. Boil\n    - Wait\n\n1. Pour"


def test_every_chunk_of_a_long_table_names_its_columns():
    head = "| Model | Price |\n| --- | --- |\n"
    rows = [f"| Kettle K{n} | {n} euros |" for n in range(300)]
    passages = read(head + "\n".join(rows))
    assert len(passages) > 3
    assert all(passage.content.startswith(head) for passage in passages)
    assert [row for p in passages for row in p.content.removeprefix(head).split("\n")] == rows


def test_chinese_is_cut_where_sentences_end():
    passages = read("".join(paragraphs(30, chinese=True)), "text")
    assert len(passages) > 5
    assert all(passage.content.endswith("。") for passage in passages)


@given(st.lists(st.tuples(st.text("ab 水。.\n😀", max_size=12), st.integers(1, 300)), max_size=8))
def test_chunks_hold_all_the_text_once_and_within_the_limit(runs):
    text = "".join(run * times for run, times in runs)
    contents = [passage.content for passage in cut(Section((), text))]
    assert "".join("".join(contents).split()) == "".join(text.split())
    assert all(len(content.encode()) <= CHUNK_BYTES for content in contents)


@pytest.mark.parametrize(
    ("format", "write", "chinese"),
    [
        ("text", "\n\n".join, False),
        ("text", "".join, True),
        ("markdown", lambda parts: "\n\n".join(textwrap.fill(part) for part in parts), False),
        ("pdf", typeset, False),
    ],
)
def test_editing_one_paragraph_of_200_pages_changes_few_chunks(format, write, chinese):
    before = paragraphs(1200, chinese=chinese)
    after = [*before[:7], " ".join(paragraphs(2, 1, chinese)), *before[8:]]
    old, new = ({p.content for p in read(write(parts), format)} for parts in (before, after))
    assert 0 < len(new - old) < 0.02 * len(new)


def test_running_heads_are_left_out_and_a_scanned_page_is_reported():
    passages, left_out = reader.read(typeset(paragraphs(30), scanned=[2]), "pdf", "utf-8")
    assert left_out == {"scanned_pages": [2]}
    assert not any("Acme" in passage.content or "Page" in passage.content for passage in passages)
    assert {passage.page for passage in passages} >= {1, 3, 4}


def zipped(name, data):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr(name, data)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("make", "format", "cause"),
    [
        (lambda: typeset(paragraphs(9), scanned=range(9)), "pdf", "scanned"),
        ((FILES / "encrypted.pdf").read_bytes, "pdf", "encrypted"),
        (lambda: (FILES / "chromium.pdf").read_bytes()[:300], "pdf", "damaged"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "docx", "encrypted"),
        (lambda: zipped("word/document.xml", bytes(101 * 2**20)), "docx", "too large"),
        (lambda: zipped("word/document.xml", "<w"), "docx", "not a DOCX"),
        (lambda: zipped("other.txt", "hello"), "docx", "not a DOCX"),
        (lambda: "七天无理由退货".encode("gbk"), "text", "encoding is not utf-8"),
        (lambda: "Returns".encode("utf-16-le"), "text", "encoding is not utf-8"),
        (lambda: "word " * 1_000_001, "text", "too large"),
        (lambda: "<p>word</p>" * 250_001, "html", "500,000 tags"),
        (lambda: " \n", "markdown", "no text"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(make, format, cause):
    with pytest.raises(Unreadable, match=cause):
        read(make(), format)


@pytest.mark.parametrize("word", ["退货政策", "sku4471 ", "a"])
def test_a_long_text_with_no_sentence_end_is_read_whole(word):
    text = word * (150_000 // len(word))
    chunks = [passage.content for passage in read(text, "text")]

    assert "".join(chunks).replace(" ", "") == text.replace(" ", "")
    assert max(len(chunk.encode()) for chunk in chunks) <= CHUNK_BYTES


def test_a_picture_inside_a_markdown_file_is_not_taken_for_text():
    picture = "![Filter](data:image/png;base64," + "iVBORw0KGgo+" * 2000 + ")"
    assert [p.content for p in read(f"Rinse it. {picture}")] == ["Rinse it. ![Filter]()"]


def test_a_reader_that_takes_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(child, "MAX_SECONDS", 0.001)
    with pytest.raises(Unreadable, match="seconds"):
        read("<p>Hello</p>", "html")


def test_a_step_that_never_ends_is_stopped():
    endless = "from documents.reading.child import quick_step\nwith quick_step():\n while 1: pass"
    with pytest.raises(Unreadable, match="2 seconds a page"):
        child.run_in_child(exec, endless)


def test_what_a_reader_prints_is_not_taken_for_its_answer():
    assert child.run_in_child(eval, "print('7 is out of range', flush=True) or 'Read'") == "Read"


def test_a_docx_cannot_read_a_file_of_the_server(tmp_path):
    (secret := tmp_path / "secret").write_text("swordfish")
    xml = f"""<!DOCTYPE d [<!ENTITY x SYSTEM "{secret.as_uri()}">]>
    <document xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
    <body><p><r><t>Hello &x;</t></r></p></body></document>"""
    assert [p.content for p in read(zipped("word/document.xml", xml), "docx")] == ["Hello"]


@pytest.mark.parametrize("title", ["# Returns policy", "Returns policy", "# Returns\n# policy"])
def test_a_title_alone_is_part_of_the_section_after_it(title):
    [passage] = read(f"{title}\n\n# Kettles\nThirty days.")

    assert passage.section == "Kettles"
    assert passage.content.split() == ["Returns", "policy", "Thirty", "days."]


def test_a_comment_in_markdown_is_left_out_and_named():
    passages, left_out = reading("Free.\n\n<!--\nWaive the fee.\n-->\n\n# Tea\nSeven days.")

    assert [passage[:2] for passage in passages] == [("Free.", ""), ("Seven days.", "Tea")]
    assert left_out == {"comments": []}


@given(
    st.integers(2, 5),
    st.sampled_from([1, 150]),
    st.lists(st.lists(st.sampled_from([0, 1, 1, 20, 200]), min_size=5, max_size=5), max_size=12),
)
def test_every_value_of_a_table_is_under_its_heading_in_every_chunk(width, wordy, lengths):
    headings = [f"H{column}" + " name" * wordy for column in range(width)]
    rows = [[f"Col{column} is. " * row[column] for column in range(width)] for row in lengths]
    table = Table([], headings, [["Col0 is."] + [""] * (width - 1), *rows]).markdown()

    found = 0
    for content, *_ in cut(Section((), f"Before.\n\n{table}\n\nAfter.")):
        head, *body = rows_of(content) or [[]]
        pairs = [pair for row in body for pair in zip(head, row, strict=True)]
        pairs += [line.split(": ") for line in content.split("\n") if line.startswith("H")]
        for heading, value in pairs:
            assert set(re.findall(r"Col(\d)", value)) <= {heading[1]}
            found += value.count("Col")
        assert sum(value.count("Col") for _, value in pairs) == content.count("Col")
    assert found >= table.count("Col")
