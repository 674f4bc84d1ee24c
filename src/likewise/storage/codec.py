"""Core types to and from JSON values, following their annotations. A field at its default is left out."""

import binascii
import types
from collections.abc import Callable
from enum import Enum
from functools import cache, partial
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from likewise.core.content import Blob, Content, read_content
from likewise.core.observation import Cell, Integer, Real
from likewise.core.text import to_bytes, to_text

T = TypeVar("T")
# Decides which content is too large to write in place, and returns it as a blob that it has put somewhere.
Shelve = Callable[[Content], Content]
# The path of the blob with this hash; empty if it was not kept.
Locate = Callable[[str], str]
_REQUIRED = object()


def encode(value: Any, shelve: Shelve) -> Any:
    return _converter(type(value), True)(value, shelve)  # type: ignore[arg-type]


def decode(kind: type[T], data: Any, locate: Locate) -> T:
    """The value that `encode` gave this data for. Raises ValueError for data of another shape."""
    try:
        value: T = _converter(kind, False)(data, locate)  # type: ignore[arg-type]
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"not a valid {kind.__name__.lower()}: {error}") from None
    return value


@cache
def _converter(kind: Any, encoding: bool) -> Callable[[Any, Any], Any]:
    """The function that encodes this type, given a Shelve for its blobs, or that decodes it, given a Locate."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind == Content:
        return (lambda content, shelve: _encode_content(shelve(content))) if encoding else _decode_content
    if kind == Cell:
        return _encode_cell if encoding else _decode_cell
    if origin in (Union, types.UnionType):
        (inner,) = (_converter(other, encoding) for other in arguments if other is not type(None))
        return lambda value, blobs: None if value is None else inner(value, blobs)
    if origin is dict:
        inner = _converter(arguments[1], encoding)
        return lambda value, blobs: {key: inner(item, blobs) for key, item in value.items()}
    if origin in (tuple, frozenset):
        inner, collection = _converter(arguments[0], encoding), list if encoding else origin
        return lambda value, blobs: collection([inner(item, blobs) for item in value])
    if hasattr(kind, "_fields"):
        return _record_converter(kind, encoding)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return (lambda value, _: value.value) if encoding else lambda data, _: kind(data)
    return (lambda value, _: value) if encoding else partial(_decode_scalar, str if origin is Literal else kind)


def _record_converter(kind: Any, encoding: bool) -> Callable[[Any, Any], Any]:
    inner = {name: _converter(annotation, encoding) for name, annotation in kind.__annotations__.items()}
    if not encoding:
        return lambda data, locate: kind(**{name: inner[name](item, locate) for name, item in data.items()})
    fields = [(name, convert, kind._field_defaults.get(name, _REQUIRED)) for name, convert in inner.items()]
    return lambda value, shelve: {
        name: convert(item, shelve)
        for (name, convert, default), item in zip(fields, value, strict=True)
        if item != default
    }


def _decode_scalar(kind: type, data: Any, _: Locate) -> Any:
    if not isinstance(data, kind):
        raise TypeError(f"expected {kind.__name__}, found {data!r:.40}")
    return data


def _encode_content(content: Content) -> Any:
    if isinstance(content, Blob):
        return {"sha256": content.sha256, "size": content.size}
    try:
        text = content.decode()
    except UnicodeDecodeError:
        return {"base64": binascii.b2a_base64(content, newline=False).decode()}
    return text.splitlines(keepends=True) if "\n" in text[:-1] else text  # a list of lines is easier to review


def _decode_content(data: Any, locate: Locate) -> Content:
    if isinstance(data, str | list):
        return "".join(data).encode()
    if "base64" in data:
        return binascii.a2b_base64(data["base64"], strict_mode=True)
    if len(bytes.fromhex(data["sha256"])) != 32:  # it becomes a file's name
        raise TypeError("a blob's name is not a SHA-256")
    return Blob(data["sha256"], data["size"], locate(data["sha256"]))


def _encode_cell(cell: Cell, _: Shelve) -> Any:
    if isinstance(cell, Real):
        return {"real": cell.text}
    if isinstance(cell, Integer):
        return {"integer": cell.digits}
    if isinstance(cell, str):
        return _encode_content(to_bytes(cell))
    return {"blob": cell.hex()} if isinstance(cell, bytes) else cell


def _decode_cell(data: Any, locate: Locate) -> Cell:
    if data is None or type(data) in (int, str):
        cell: Cell = data
        return cell
    if isinstance(data, dict) and "integer" in data:
        return Integer(data["integer"])
    if isinstance(data, dict) and "base64" not in data:
        return Real(data["real"]) if "real" in data else bytes.fromhex(data["blob"])
    return to_text(read_content(_decode_content(data, locate)))
