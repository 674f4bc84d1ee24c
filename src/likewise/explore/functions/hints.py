"""Example arguments for a type hint, which is read as text: it may name what only a type checker imports."""

import ast
import re
from typing import Any

_EXAMPLES: dict[str, list[Any]] = {
    "bool": [True, False],
    "int|integral|index": [12, 3, 1500],
    "float|real|number|numeric": [2.5, 12, 1234.5],
    "decimal": [{"$decimal": "12.50"}],
    "str|string|text|anystr": ["Hello, big World", "ab", "12"],
    "bytes|bytearray|buffer": [{"$bytes": "SGVsbG8sIGJpZyBXb3JsZA=="}],
    "datetime": [{"$datetime": "2020-03-14T15:09:26"}],
    "date": [{"$datetime": "2020-03-14"}],
    "timedelta": [{"$duration": 4000}],
    "any|object": ["Hello, big World", 12, [3, 1, 2]],
    "none|nonetype": [None],
}
_LISTS = {"list", "sequence", "mutablesequence", "iterable", "collection"}
_MAPPINGS = {"dict", "mapping", "mutablemapping"}
_TAGGED = {"tuple": "$tuple", "set": "$set", "frozenset": "$set", "abstractset": "$set"}


def examples_for(hint: str) -> list[Any]:
    """Values of the type, in the protocol's forms. There are none if it is no type that can be made up."""
    try:
        return _examples(ast.parse(hint, mode="eval").body)
    except (SyntaxError, ValueError):
        return []


def _examples(hint: ast.expr) -> list[Any]:
    if isinstance(hint, ast.BinOp):
        return _examples(hint.left) + _examples(hint.right)
    if isinstance(hint, ast.Constant):
        return examples_for(hint.value) if isinstance(hint.value, str) else [None]
    inner: list[ast.expr] = []
    if isinstance(hint, ast.Subscript):
        inner = hint.slice.elts if isinstance(hint.slice, ast.Tuple) else [hint.slice]
        hint = hint.value
    written = ast.unparse(hint).rpartition(".")[2]
    name = written.lower()
    if name == "literal":
        return [each.value for each in inner if isinstance(each, ast.Constant) and not isinstance(each.value, bytes)]
    if name in ("union", "optional", "annotated"):
        members = [example for each in inner[: 1 if name == "annotated" else None] for example in _examples(each)]
        return [*members, None] if name == "optional" else members
    if name in _LISTS | _MAPPINGS | _TAGGED.keys():
        return _containers(name, inner)
    words = written.split("Or") if re.search("[a-z]Or[A-Z]", written) else [name]  # such as NumberOrString
    return [
        each for word in words for names, some in _EXAMPLES.items() if word.lower() in names.split("|") for each in some
    ]


def _containers(name: str, inner: list[ast.expr]) -> list[Any]:
    parts = [_examples(each) for each in inner if ast.unparse(each) != "..."] or [[3, 1, 2]]
    if not all(parts):
        return []
    items = [item for item in parts[-1] if item is not None][:3]
    if name in _MAPPINGS:
        is_plain = not inner or isinstance(parts[0][0], str)
        return [dict(zip("abc", items, strict=False)) if is_plain else {"$dict": [[parts[0][0], parts[-1][0]]]}]
    if name == "tuple" and inner and len(parts) == len(inner):
        items = [part[0] for part in parts]
    return [{_TAGGED[name]: items} if name in _TAGGED else items]
