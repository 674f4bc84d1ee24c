"""Core types to and from JSON values, following their annotations. A field at its default is left out."""

import binascii
import types
from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from likewise.core.content import Blob, Content, read_content
from likewise.core.observation import Cell, Integer, Real
from likewise.core.text import to_bytes, to_text

T = TypeVar("T")
# Decides which content is too large to write in place, and returns it as a blob that it has put somewhere.
Shelve = Callable[[Content], Content]
# The path of the blob with this hash; empty if it was not kept.
Locate = Callable[[str], str]
_REQUIRED = object()


class _Codec(NamedTuple):
    encode: Callable[[Any, Shelve], Any]
    decode: Callable[[Any, Locate], Any]


def encode(value: Any, shelve: Shelve) -> Any:
    return _codec_of(type(value)).encode(value, shelve)  # type: ignore[arg-type]


def decode(kind: type[T], data: Any, locate: Locate) -> T:
    """The value that `encode` gave this data for. Raises ValueError for data of another shape."""
    try:
        value: T = _codec_of(kind).decode(data, locate)  # type: ignore[arg-type]
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"not a valid {kind.__name__.lower()}: {error}") from None
    return value


@cache
def _codec_of(kind: Any) -> _Codec:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind == Content:
        return _Codec(lambda content, shelve: _encode_content(shelve(content)), _decode_content)
    if kind == Cell:
        return _Codec(_encode_cell, _decode_cell)
    if origin in (Union, types.UnionType):
        (other,) = set(arguments) - {type(None)}
        return _optional(_codec_of(other))
    if origin is dict:
        return _mapping(_codec_of(arguments[1]))
    if origin in (tuple, frozenset):
        return _collection(origin, _codec_of(arguments[0]))
    if hasattr(kind, "_fields"):
        return _record(kind)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return _Codec(lambda value, _: value.value, lambda data, _: kind(data))
    return _scalar(str if origin is Literal else kind)


def _scalar(kind: type) -> _Codec:
    def decode(data: Any, _: Locate) -> Any:
        if not isinstance(data, kind):
            raise TypeError(f"expected {kind.__name__}, found {data!r:.40}")
        return data

    return _Codec(lambda value, _: value, decode)


def _optional(inner: _Codec) -> _Codec:
    return _Codec(
        lambda value, shelve: None if value is None else inner.encode(value, shelve),
        lambda data, locate: None if data is None else inner.decode(data, locate),
    )


def _mapping(inner: _Codec) -> _Codec:
    return _Codec(
        lambda value, shelve: {key: inner.encode(item, shelve) for key, item in value.items()},
        lambda data, locate: {key: inner.decode(item, locate) for key, item in data.items()},
    )


def _collection(kind: Any, inner: _Codec) -> _Codec:
    return _Codec(
        lambda value, shelve: [inner.encode(item, shelve) for item in value],
        lambda data, locate: kind(inner.decode(item, locate) for item in data),
    )


def _record(kind: Any) -> _Codec:
    codecs = {name: _codec_of(annotation) for name, annotation in kind.__annotations__.items()}
    fields = [(name, codec.encode, kind._field_defaults.get(name, _REQUIRED)) for name, codec in codecs.items()]
    return _Codec(
        lambda value, shelve: {
            name: encode(item, shelve)
            for (name, encode, default), item in zip(fields, value, strict=True)
            if item != default
        },
        lambda data, locate: kind(**{name: codecs[name].decode(item, locate) for name, item in data.items()}),
    )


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
