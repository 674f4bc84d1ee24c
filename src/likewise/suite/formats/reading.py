"""Opening a user's file with the parser for its suffix. A parser is imported only when a file needs it."""

from importlib import import_module
from pathlib import Path

from likewise.core.content import MB
from likewise.core.errors import LikewiseError, Place
from likewise.core.suite import Limits
from likewise.core.text import read_user_text
from likewise.suite.formats.document import Document, Mistakes, Parsed, Spot, shown, too_large

PARSERS = {
    ".yaml": ("yaml_text", "parse_yaml"),
    ".yml": ("yaml_text", "parse_yaml"),
    ".json": ("json_text", "parse_json"),
    ".jsonl": ("json_text", "parse_json_lines"),
    ".toml": ("toml_text", "parse_toml"),
}


def read_document(path: Path, suffix: str, limits: Limits, mistakes: Mistakes) -> Spot | None:
    """The top of the file, or None if it could not be parsed."""
    file = shown(path)
    try:
        parsed = parse_as(suffix, _read(path, file, limits), file, limits, mistakes)
    except LikewiseError as error:
        mistakes.absorb(file, error)
        return None
    return Spot(Document(file=file, folder=path.parent, parsed=parsed, mistakes=mistakes))


def parse_as(suffix: str, text: str, file: str, limits: Limits, mistakes: Mistakes) -> Parsed:
    module, function = PARSERS[suffix]
    parsed: Parsed = getattr(import_module(f"{__package__}.{module}"), function)(text, file, limits, mistakes)
    return parsed


def _read(path: Path, file: str, limits: Limits) -> str:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise LikewiseError(f"{file}: cannot be read: {error.strerror}") from None
    if not path.is_file():
        raise LikewiseError(f"{file}: cannot be read: not a regular file")
    if size > limits.max_case_file_mb * MB:
        raise too_large(Place(file), limits.max_case_file_mb)
    return read_user_text(path, file)
