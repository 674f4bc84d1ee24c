import pytest

from likewise.core.errors import LikewiseError
from likewise.datasets.records import read_records


def read(folder, text, encoding="utf-8"):
    (folder / "rows.CSV").write_bytes(text.encode(encoding))
    return [record for _, record in read_records(folder / "rows.CSV", "rows.csv")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "id,size,ok\n007,1234.5,true\né,-2,false\n",
        'id,size,ok\r007,"1,234.5",True\ré,\u22122,False',
        "id;size;ok\r\n007;1234,5;VRAI\r\né;-2;FAUX\r\n;;\r\n\r\n",
        "id\tsize\tok\n007\t1.234,5\tWAHR\né\t-2,0\tFALSCH\n",
        "sep=|\nid|size|ok\n007|1\u202f234,5|TRUE\né|-2|FALSE\n",
        "Trial, spring, final\n\nid;size;ok\n007;1 234,5;TRUE\né;-2;FALSE\n",
        "Trial;;;;\n;;;;\n id ; size ; ok ;;\n007;1,2345E+03;TRUE;;\né;-2;FALSE;;\n",
        ",Trial,,\n,id,size,ok\n,007,1234.5,TRUE\n,é,-2,FALSE\n",
        "id,size,ok\n007,1234.5,true,\né,-2,false,\n",
    ],
)
def test_spreadsheet_forms_give_the_same_records(tmp_path, text, encoding):
    expected = [{"id": "007", "size": 1234.5, "ok": True}, {"id": "é", "size": -2, "ok": False}]
    assert read(tmp_path, text, encoding) == expected


@pytest.mark.parametrize(
    ("rows", "value"),
    [
        ("a;1,234\nb;2,5", 1.234),
        ("a;1,234\nb;2.5", 1234),
        ("a;1.234\nb;1.234.567", 1234),
        ("0,5;1.234", 1234),
        ("a;0,234", 0.234),
        ("a;1234.567", 1234.567),
    ],
)
def test_the_file_settles_its_decimal_mark(tmp_path, rows, value):
    assert read(tmp_path, f"id;size\n{rows}")[0]["size"] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id;size\na;1\nb;1,234\n", "rows.csv:3: 1,234 may be 1234 or .* write 1234 or 1,2340"),
        ("id,size\na,1.234\n", "rows.csv:2: 1.234 may be"),
        ("id;size\na;1,5\nb;1.5\nc;1.234\n", "rows.csv:4: 1.234 may be"),
        ("id,size\na,1\nb,1,5\n", "rows.csv:3: 3 values .* 2 columns"),
        ("id,size,note\na,1,\nb,1,5,\n", "rows.csv:3: 4 values"),
        ('id,size\n"a\nb",1\nc\n', "rows.csv:4: 1 value "),
        ('id,size\na,1\nb,"2\n', "rows.csv:3: not valid CSV"),
        ("id,size, size\na,1,2\n", "rows.csv:1: two columns are named size"),
    ],
)
def test_doubt_is_refused(tmp_path, text, message):
    with pytest.raises(LikewiseError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_line_ending_inside_quotes_is_kept(tmp_path, ending):
    text = ending.join(["", "sep=;", "id;note", 'a;"1\r\n2\n3\r4"', "b;x", ""])
    (tmp_path / "rows.csv").write_bytes(text.encode())
    assert list(read_records(tmp_path / "rows.csv", "rows.csv")) == [
        (4, {"id": "a", "note": "1\r\n2\n3\r4"}),
        (8, {"id": "b", "note": "x"}),
    ]


def test_a_byte_that_is_not_utf8_is_refused(tmp_path):
    with pytest.raises(LikewiseError, match=r"rows\.csv:2: not valid UTF-8"):
        read(tmp_path, "id,name\r\na,é\r\n", "cp1252")


def test_a_column_of_codes_is_text_throughout(tmp_path):
    assert read(tmp_path, "id,zip,n\n12e3,75001,0\n7,01234,10\n8,,NA\n") == [
        {"id": "12e3", "zip": "75001", "n": 0},
        {"id": "7", "zip": "01234", "n": 10},
        {"id": "8", "zip": None, "n": "NA"},
    ]
    assert read(tmp_path, "id,n\n7,1\n") == [{"id": 7, "n": 1}]
