import json
import os
from pathlib import Path

import pytest

from likewise.core.errors import LikewiseError
from likewise.datasets import records
from likewise.datasets.records import read_records

RECORDS = [{"a": "é\u2028😀"}, {"b": [True, None, -1.5e-7, {"c": "]"}]}]


def read(folder, data):
    (folder / "data").write_bytes(data)
    return list(read_records(folder / "data", "data"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("layout", ["\n{}\n \n  {}", "\n[{},\n\n{}\n]\n"])
def test_files_as_people_save_them(tmp_path, encoding, newline, layout):
    text = layout.format(*(json.dumps(record, ensure_ascii=False) for record in RECORDS))
    assert read(tmp_path, text.replace("\n", newline).encode(encoding)) == [(2, RECORDS[0]), (4, RECORDS[1])]


def test_a_list_may_be_cut_anywhere(tmp_path, monkeypatch):
    for size in range(1, 120):
        monkeypatch.setattr(records, "_CHUNK", size)
        assert read(tmp_path, json.dumps(RECORDS, indent=1).encode()) == [(2, RECORDS[0]), (5, RECORDS[1])]


@pytest.mark.parametrize("data", [b"", b"\n \n", b" [ ] "])
def test_no_records(tmp_path, data):
    assert read(tmp_path, data) == []


def test_a_pipe_is_read_as_it_fills():
    reader, writer = os.pipe()
    os.write(writer, b'{"a": 1}\n')
    stream = read_records(Path(f"/dev/fd/{reader}"), "pipe")
    assert next(stream) == (1, {"a": 1})
    os.close(writer)
    assert list(stream) == []
    os.close(reader)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{\n "a": 1\n}', "1: the record does not end on its line"),
        (b"{}\n[1]", "2: a record must be"),
        (b"[{},\n1]", "2: a record must be"),
        (b"{},\n{}", "1: text after the record"),
        (b'{}\n{"a": NaN}', "2: not valid JSON: found NaN"),
        (b'[{},\n{"a": NaN}]', "2: not valid JSON: found NaN"),
        (b'[{\n"a": x}]', "2: not valid JSON: expecting value"),
        (b'{}\n{"a": "\xe9"}', "2: not valid UTF-8"),
        (b'[\n{"a": "\xe9"}]', "2: not valid UTF-8"),
        (b"[{},\n{}", "2: the file ends before"),
        (b"[{},]", "1: a comma after"),
        (b"[{} {}]", "1: expected a comma"),
        (b"[{}]\n[{}]", "2: text after the list"),
        pytest.param(b'{"a":' * 100_000, "1: the record is nested too deeply", id="deep"),
        pytest.param(b'{"a":' + b"1" * 5000 + b"}", "1: a number has too many digits", id="digits"),
    ],
)
def test_errors_name_the_line(tmp_path, data, message):
    with pytest.raises(LikewiseError, match=f"^data:{message}"):
        read(tmp_path, data)


def test_a_missing_file(tmp_path):
    with pytest.raises(LikewiseError, match=r"^gone: cannot be read"):
        list(read_records(tmp_path / "gone", "gone"))
