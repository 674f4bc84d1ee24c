import json

from likewise.core.content import read_content
from likewise.storage.blobs import BlobFolder


def test_content_is_stored_once_and_a_changed_file_is_mended(tmp_path):
    folder = BlobFolder(tmp_path)
    assert not folder.holds(folder.blob_for(b"a").sha256)
    blob = folder.put(b"a")
    assert folder.put(blob) == blob and folder.files() == [tmp_path / blob.sha256]
    (tmp_path / blob.sha256).write_bytes(b"b")
    assert not folder.holds(blob.sha256)
    assert read_content(folder.put(b"a")) == b"a"


def test_tidying_removes_only_blobs_that_nothing_names(tmp_path):
    folder = BlobFolder(tmp_path)
    spaced, compact, _ = (folder.put(data).sha256 for data in (b"a", b"b", b"c"))
    (tmp_path / "notes").touch()
    stored = [json.dumps({"sha256": spaced}), json.dumps({"sha256": compact}, separators=(",", ":"))]
    folder.keep_only_named_in(text.encode() for text in stored)
    assert {path.name for path in tmp_path.iterdir()} == {spaced, compact, "notes"}
