"""The `yaml` comparator. It reads documents into the values of JSON, and equates only what every YAML reader would."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

import yaml

from likewise.core.content import Content
from likewise.core.text import visible
from likewise.judge.comparators.compared import Compared, Ignores, Options
from likewise.judge.comparators.json_text import MAX_DEPTH, Word, parse, scalar_text, spelt
from likewise.judge.comparators.json_values import Reader, compare_values

_CONSTANTS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+([eE][-+][0-9]+)?)?")
# What YAML 1.1 or 1.2 may take for something other than text, when it has no quotes.
_UNSURE = re.compile(
    r"""(?ix) y|n|yes|no|on|off|true|false|null|<<|= | [-+]?\.(inf|nan)
    | [-+]?0[box][0-9a-f_]+ | [-+]?(?=[0-9]|\.[0-9_])[0-9_:]*+(\.[0-9_]*+)?(e[-+]?[0-9]+)?
    | [0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([t\ ][-+0-9:.z\ ]+)?"""
)
_STANDARD = "tag:yaml.org,2002:"
_ALIAS_GROWTH, _ALIAS_ALLOWANCE = 10, 500_000


class _Node(NamedTuple):
    """A value, with its size in characters and its depth once aliases are written out."""

    value: Any
    size: int
    depth: int = 0


def compare(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    return compare_values(ref, port, options, ignores, Reader(_documents, part="document"))


def _documents(data: bytes) -> list[Any]:
    events = yaml.parse(data, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    builder = _Builder(events, room=_ALIAS_GROWTH * len(data) + _ALIAS_ALLOWANCE)
    documents = []
    try:
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                if event.version:
                    raise ValueError("it has a %YAML directive, which changes what values mean")
                documents.append(builder.document())
    except yaml.MarkedYAMLError as error:
        raise ValueError(f"line {error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}") from None
    except yaml.YAMLError:
        raise ValueError("not valid UTF-8, or it holds a control character") from None
    if not documents:
        raise ValueError("it holds no document")
    return documents


class _Builder:
    """Builds values from the parser's events. Aliases may add only `room` characters."""

    def __init__(self, events: Iterator[Any], room: int) -> None:
        self._events, self._room = events, room
        self._anchors: dict[str, _Node] = {}

    def document(self) -> Any:
        self._anchors.clear()
        event = next(self._events)
        value = self._node(event, 0).value
        if type(value) is str and not event.style:  # any prose is such YAML, and would lose its line breaks
            raise ValueError("it is plain text")
        return value

    def _node(self, event: Any, depth: int) -> _Node:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), depth)
        if depth > MAX_DEPTH:
            raise ValueError(f"nested more than {MAX_DEPTH} deep")
        self._anchors.pop(event.anchor, None)
        if isinstance(event, yaml.ScalarEvent):
            node = _Node(_scalar(event), len(event.value) + len(event.tag or "") + 2)
        else:
            children, below = [], depth + 1 + bool(event.tag)
            while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
                children.append(self._node(inner, below))
            value = _collection(event, [child.value for child in children])
            size = sum(child.size for child in children) + len(event.tag or "") + 2
            node = _Node(value, size, below - depth + max((child.depth for child in children), default=0))
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, anchor: str, depth: int) -> _Node:
        if anchor not in self._anchors:
            raise ValueError(f"the alias {anchor} has no anchor, or is inside it")
        node = self._anchors[anchor]
        self._room -= node.size
        if self._room < 0:
            raise ValueError("its aliases make it too large")
        if depth + node.depth > MAX_DEPTH:
            raise ValueError(f"nested more than {MAX_DEPTH} deep")
        return node._replace(value=deepcopy(node.value))  # an ignore of one must not reach the other


def _scalar(event: Any) -> Any:
    text: str = event.value
    if event.tag not in (None, _STANDARD + "str"):
        return Word(f"{_tag(event)} {scalar_text(text)}{'' if event.style else ' (unquoted)'}")
    if event.style or event.tag:
        return text
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if _NUMBER.fullmatch(text):
        return parse(text.encode())
    return Word(f"{text} (unquoted)") if _UNSURE.fullmatch(text) else text


def _collection(event: Any, children: list[Any]) -> Any:
    is_list = isinstance(event, yaml.SequenceStartEvent)
    value: Any = children
    if not is_list:
        value = dict(zip(map(_key, children[::2]), children[1::2], strict=True))
        if 2 * len(value) < len(children):
            raise ValueError(f"the mapping in line {event.start_mark.line + 1} repeats a key")
    return value if event.tag in (None, _STANDARD + ("seq" if is_list else "map")) else {Word(_tag(event)): value}


def _key(value: Any) -> str:
    if isinstance(value, dict | list):
        raise ValueError("a key is a list or a mapping")
    return value if isinstance(value, str) else Word(spelt(value))


def _tag(event: Any) -> str:
    return f"!<{visible(scalar_text(event.tag))}>"
