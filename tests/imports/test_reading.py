"""Files as people save them give the right rows, or a message that names the cause."""

import csv
import io
import json
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from imports.kinds import KINDS
from imports.limits import MAX_ROWS
from imports.reading.files import read_file
from imports.records import Options
from imports.rows import read_rows
from tenants.models import Tenant
from tenants.scope import tenant_scope

CLEAN = 'user_id,content,importance\n007,"花生, sesame",0.9\n'
HEADER = ["user_id", "content", "said_at"]


@pytest.fixture(autouse=True)
def in_shanghai():
    with tenant_scope(Tenant(time_zone="Asia/Shanghai")):
        yield


def read(data, kind="memories", **options):
    data = data.encode() if isinstance(data, str) else data
    kind, options = KINDS[kind], Options(**options)
    return read_rows(read_file(data, kind.columns, options), kind, options)


def only_row(data, **options):
    rows, findings = read(data, **options)
    assert findings.faults == []
    (row,) = rows
    return row


def only_fault(data, **options):
    (fault,) = read(data, **options)[1].faults
    return fault


def workbook(*rows, change=lambda sheet: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(file)
    return file.getvalue()


def with_sheet_xml(data, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "sheet1" in name else old.read(name))
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "user_id;content;importance\n007;花生, sesame;0,9\n",
        "user_id\tcontent\timportance\n007\t花生, sesame\t90%\n",
        "sep=^\nuser_id^content^importance\n007^花生, sesame^0.9",
        ' User ID , CONTENT *, Importance\n007, "花生, sesame", 0.9 \n',
        '客户编号,内容,重要性\n"=""007""","花生, sesame",0.9\n',
        'Export of 3 May,,\n\nuser_id,content,importance\n,,\n007,"花生, sesame",0.9\n\n,,\n',
        'user_id,content,importance,,\n007,"花生, sesame",0.9,,\n',
        CLEAN.encode("utf-16"),
        '客戶編號,內容,重要性\n007,"花生, sesame",0.9',
        '[\n  {\n    "user_id": "007", "content": "花生, sesame", "importance": 0.9\n  }\n]',
        '{\n"user_id": "007",\n"notes": [{"content": "花生, sesame", "importance": 0.9}]}',
        CLEAN + "user_id,content,importance\n",
        '\ufeff{"userId": "007", "content": "花生, sesame", "importance": 0.9, "type": null}\r\n\n',
    ],
)
def test_an_untidy_file_reads_like_a_clean_one(text):
    row = only_row(text)

    assert (row.user_id, row.fields["content"], row.fields["importance"]) == (
        "007",
        "花生, sesame",
        0.9,
    )


@given(
    content=st.text("ab 记,;\t|\"'\n=", min_size=1).map(lambda text: f"<{text}>"),
    separator=st.sampled_from(",;\t|"),
)
def test_whatever_a_csv_writer_quotes_is_read_back(content, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["user_id", "content"], ["mei", content]])

    assert only_row(file.getvalue()).fields["content"] == content


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2024-02-13", "2024-02-13T00:00+08:00"),
        ("2024/2/3 14:05", "2024-02-03T14:05+08:00"),
        ("2024.02.03", "2024-02-03T00:00+08:00"),
        ("20240203", "2024-02-03T00:00+08:00"),
        ("202402031405", "2024-02-03T14:05+08:00"),
        ("20240203T140509Z", "2024-02-03T14:05:09Z"),
        ("2024年2月3日", "2024-02-03T00:00+08:00"),
        ("２０２４年２月３日 星期六 下午2:05", "2024-02-03T14:05+08:00"),
        ("2024年02月03日14时05分09秒", "2024-02-03T14:05:09+08:00"),
        ("13/02/2024", "2024-02-13T00:00+08:00"),
        ("2/13/2024 2:05 PM", "2024-02-13T14:05+08:00"),
        ("02.02.2024", "2024-02-02T00:00+08:00"),
        ("3 Feb 2024", "2024-02-03T00:00+08:00"),
        ("February 3, 2024 14:05 UTC", "2024-02-03T14:05Z"),
        ("2024-02-03 14:05 GMT+8", "2024-02-03T14:05+08:00"),
        ("2024-02-03T14:05:09.5-05:00", "2024-02-03T14:05:09.5-05:00"),
        ("2024/2/3 中午12:30", "2024-02-03T12:30+08:00"),
        ("2024/2/3 中午11:50", "2024-02-03T11:50+08:00"),
        ("2024/2/3 中午 1:10", "2024-02-03T13:10+08:00"),
        ("2024/2/3 凌晨12:30", "2024-02-03T00:30+08:00"),
        ("2024/2/3 2:30:00 下午", "2024-02-03T14:30+08:00"),
        ("2024/2/3 12:30:00 上午", "2024-02-03T00:30+08:00"),
        ("2024/2/3 下午14:30", "2024-02-03T14:30+08:00"),
        ("24年2月3日 週六 傍晚6點05分", "2024-02-03T18:05+08:00"),
        ("Sat Feb 03 14:05:09 +0000 2024", "2024-02-03T14:05:09Z"),
        ("1706969100250", "2024-02-03T14:05:00.25Z"),
        ("1706969100", "2024-02-03T14:05Z"),
    ],
)
def test_a_date_is_read_however_it_is_spelt(written, meant):
    row = only_row(f"user_id;content;said_at\nmei;Tea;{written}")

    assert row.said_at == datetime.fromisoformat(meant)


@pytest.mark.parametrize(
    ("written", "advice"),
    [
        ("01/02/2024", "order of dates"),
        ("24/01/13", "order of dates"),
        ("45325", "Format the column as dates"),
        ("2024-02-03 14:05 CST", "offset"),
        ("2024/2/3 晚上12:30", "whole date"),
        *((text, "whole date") for text in ("2024-02-30", "2024-13-01", "Feb 2024", "3 Feb")),
        *((text, "whole date") for text in ("14:05", "2024", "7", "yesterday")),
    ],
)
def test_an_unclear_date_is_an_error_with_its_line_value_and_fix(written, advice):
    fault = only_fault(f'user_id,content,Date\nli,"Two\nlines",\nmei,Tea,{written}')

    assert fault[:3] == (3, "Date", written)
    assert advice in fault.message


def test_the_order_of_day_and_month_is_the_persons_choice():
    text = "user_id,content,said_at\nmei,Tea,01/02/24"

    assert str(only_row(text, date_order="dmy").said_at.date()) == "2024-02-01"
    assert str(only_row(text, date_order="mdy").said_at.date()) == "2024-01-02"
    assert str(only_row(text, date_order="ymd").said_at.date()) == "2001-02-24"
    assert "order" in only_fault(text.replace("/02/", "/13/"), date_order="dmy").message


@pytest.mark.parametrize(
    "id", ["1.2E+17", "1,23457E+11", "1001.0", "1,001", "NULL", "null", "n/a", "#N/A"]
)
def test_an_id_that_a_program_has_changed_is_an_error(id):
    assert only_fault(f"user_id;content\n{id};Tea")[:3] == (2, "user_id", id)


@pytest.mark.parametrize(
    ("row", "column"),
    [
        (",Tea,,", "user_id"),
        ("mei,Tea,wish,", "type"),
        ("mei,Tea,,2", "importance"),
        ("mei,Tea,,nan", "importance"),
        ("mei,Tea, and cake,,", ""),
    ],
)
def test_a_row_that_the_api_would_refuse_is_an_error(row, column):
    assert only_fault(f"user_id,content,type,importance\nli,Tea,偏好,\n{row}")[:2] == (3, column)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "no rows"),
        ("user_id,content\n", "no rows"),
        ("user_id,note\nmei,Tea", "one value, for “content”"),
        ("user_id,content,expirs\nmei,Tea,2030-01-01", "Unknown columns: “expirs”"),
        (",user_id,content\n0,mei,Tea", r"Unknown columns: “\(A\)”"),
        ("user_id,content,content\nmei,Tea,Cake", r"Unknown columns: “content \(C\)”"),
        ("user_id,content,内容\nmei,Tea,茶", "both give content"),
        ('user_id,content\nmei,"Tea\nli,Cake', "Row 2 has a stray or unclosed quote"),
        ('[\n{"user_id": "mei"},\n]', "not valid JSON: see its line 3"),
        ("user_id,content\nmei,", "No row has anything"),
        ("[]", "no rows"),
        (CLEAN.encode("gb18030"), "choose its encoding"),
        ("user_id,content".encode("utf-16-le"), "choose its encoding"),
        (b"\xd0\xcf\x11\xe0", "old .xls"),
        (b"PK\x03\x04 and no more", "damaged"),
        pytest.param("user_id,content\n" + "mei,Tea\n" * (MAX_ROWS + 1), "20,000", id="long"),
        pytest.param("\n" * 2_000_000, "20,000", id="blank"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(data, cause):
    with pytest.raises(ValidationError, match=cause):
        read(data)


def test_another_encoding_is_read_if_it_is_chosen():
    assert only_row(CLEAN.encode("gb18030"), encoding="gb18030") == only_row(CLEAN)
    with pytest.raises(ValidationError, match="no encoding named “rot13”"):
        read(CLEAN, encoding="rot13")


def test_unknown_columns_are_named_even_when_they_are_left_out():
    rows, findings = read("user_id,content,agent\nmei,Tea,#REF!", skip_unknown=True)

    assert (len(rows), findings.notes) == (1, ["These columns are left out: “agent”."])


def test_each_bad_line_of_json_is_an_error_of_its_own():
    lines = ['{"user_id": 7, "content": "a\u2028b"}', "{oops", "[]", '{"a":' * 5000]

    rows, findings = read("\n".join(lines))

    assert [(row.user_id, row.fields["content"]) for row in rows] == [("7", "a\u2028b")]
    assert [fault.line for fault in findings.faults] == [2, 3, 4]


def test_a_comment_above_json_lines_is_named():
    assert only_fault('# May\n{"user_id": "mei", "content": "Tea"}')[:3] == (1, "", "# May")


def test_a_line_of_json_may_be_a_whole_conversation():
    messages = [{"role": "user", "content": "Hi"}, {"role": "客服", "content": "您好"}]
    line = json.dumps({"user_id": "mei", "session_id": "s", "messages": messages})

    assert [row.fields["role"] for row in read(line, "conversations")[0]] == ["user", "assistant"]


def test_a_chat_whose_messages_are_no_objects_is_an_error():
    chats = [{"messages": [{"role": "user", "content": "Hi"}]}, {"messages": ["Hi"]}]

    fault = only_fault(json.dumps(chats), kind="conversations", values={"user_id": "mei"})

    assert fault[:2] == (2, "messages")


def test_a_workbooks_cells_are_read_as_they_are_shown():
    def style(sheet):
        sheet["A2"].number_format, sheet["B2"].number_format = "00000", "0%"
        sheet.merge_cells("C2:C3")

    said_at = datetime.fromisoformat("2024-02-03 08:00")
    data = workbook(HEADER, [7, 0.15, said_at], [13800138000.0, "Tea"], change=style)

    assert [(r.user_id, r.fields["content"], r.said_at) for r in read(data)[0]] == [
        ("00007", "15%", datetime(2024, 2, 3, tzinfo=UTC)),
        ("13800138000", "Tea", datetime(2024, 2, 3, tzinfo=UTC)),
    ]


@pytest.mark.parametrize(("format", "id"), [("[$-804]000000", "000731"), ('"C"0000', "C0731")])
def test_an_id_has_the_zeros_and_letters_that_its_format_shows(format, id):
    def style(sheet):
        sheet["A2"].number_format = format

    [row], _ = read(workbook(HEADER, [731, "Tea"], change=style))
    assert row.user_id == id


@pytest.mark.parametrize("id", [110101199003071234, 1.5, datetime.fromisoformat("2024-01-02")])
def test_an_id_that_a_workbook_cannot_have_kept_is_an_error(id):
    assert "Format the column as text" in only_fault(workbook(HEADER, [id, "Tea"])).message


def test_a_date_in_a_format_of_chinese_excel_is_a_date():
    def style(sheet):
        sheet["C2"].number_format = "0.00"
        sheet["C2"]._style.numFmtId = 31

    row = only_row(workbook(HEADER, ["mei", "喜欢绿茶", 45366], change=style))

    assert str(row.said_at.date()) == "2024-03-15"


def test_a_formula_gives_its_result_and_one_with_none_is_an_error():
    data = workbook(HEADER, ["mei", "=6*7"])
    calculated = with_sheet_xml(data, lambda xml: xml.replace(b"<v></v>", b"<v>42</v>"))

    assert "never calculated" in only_fault(data).message
    assert only_row(calculated).fields["content"] == "42"


def test_the_sheet_with_the_header_is_read_and_two_such_need_a_choice():
    def add(*names):
        def change(first):
            for name in names:
                sheet = first.parent.create_sheet(name)
                sheet.append(HEADER)
                sheet.append([name, "Tea"])

        return workbook(["Read me"], change=change)

    assert only_row(add("May")).user_id == "May"
    assert only_row(add("May", "June"), sheet="June").user_id == "June"
    with pytest.raises(ValidationError, match="“May”, “June”"):
        read(add("May", "June"))


def test_a_workbook_that_unpacks_to_too_much_is_refused():
    bomb = with_sheet_xml(workbook(HEADER), lambda xml: xml + b" " * 40_000_000)

    with pytest.raises(ValidationError, match="too large once unpacked"):
        read(bomb)


def test_an_empty_cell_is_named_by_the_files_own_heading():
    assert only_fault("客户编号,内容\nmei,喜欢绿茶\n,喜欢红茶")[:2] == (3, "客户编号")


def test_nothing_was_said_in_the_future_but_it_may_expire_then():
    assert only_fault("user,content,date\nmei,Tea,2204-01-15")[:3] == (2, "date", "2204-01-15")
    chat = "user,session,role,content,time\nmei,s,user,Hi,2204-01-15"
    assert "in the future" in only_fault(chat, kind="conversations").message
    assert only_row("user,content,expires\nmei,Tea,2204-01-15").fields["expires_at"].year == 2204
