"""The fields in which two records differ, in words. No field is listed here, so a new key is covered as it comes."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from likewise.core.case import Comparator
from likewise.core.content import Blob, read_content
from likewise.core.declaration import Declaration
from likewise.core.errors import Place
from likewise.core.text import to_text

_LONGEST = 120
_AS_WRITTEN = {"masks": "normalize", "fixtures": "files", "waivers": "waive", "renames": "rename"}


def changes_between(old: Any, new: Any, name: str = "", but: Collection[str] = ()) -> list[str]:
    """A line such as `compare.stdout: bytes -> presence` for each difference, apart from the top's fields `but`."""
    if but:
        new = new._replace(**{field: getattr(old, field) for field in but})
    return list(_changes(old, new, name))


def are_alike(old: Any, new: Any) -> bool:
    """Whether they differ at most in where they are written."""
    return bool(_essence(old) == _essence(new))


def _changes(old: Any, new: Any, name: str) -> Iterator[str]:
    if are_alike(old, new):
        return
    if _is_record(old) and type(old) is type(new) and not isinstance(old, Comparator):
        for field in old._fields:
            yield from _changes(getattr(old, field), getattr(new, field), _joined(name, _AS_WRITTEN.get(field, field)))
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key not in old or key not in new:
                before, now = (_shown(side[key]) if key in side else "not set" for side in (old, new))
                yield f"{_joined(name, key)}: {before} -> {now}"
            else:
                yield from _changes(old[key], new[key], _joined(name, key))
    elif _is_list_of_records(old) and _is_list_of_records(new):
        yield from _changed_entries(old, new, name)
    else:
        yield f"{name}: {_shown(old)} -> {_shown(new)}"


def _changed_entries(old: Any, new: Any, name: str) -> Iterator[str]:
    before, now = _essence(old), _essence(new)
    removed = [f"{name}: removed {_shown(entry)}" for entry in old if _essence(entry) not in now]
    added = [f"{name}: added {_shown(entry)}" for entry in new if _essence(entry) not in before]
    if len(old) == len(new):
        for at, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(*pair, f"{name}[{at}]")
    else:
        yield from [*removed, *added] or [f"{name}: {len(old)} entries -> {len(new)}"]


def _essence(value: Any) -> Any:
    """The value without where it is written, in a form in which `true` is not 1."""
    if isinstance(value, Place | Path):
        return None
    if isinstance(value, Declaration):
        return [value.kind, value.why, value.subject]
    if isinstance(value, tuple | list):
        return [_essence(item) for item in value]
    if isinstance(value, dict):
        return {key: _essence(item) for key, item in value.items()}
    return repr(value) if isinstance(value, bool) else value


def _shown(value: Any) -> str:
    text = _words(value)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."


def _words(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "none", True: "true", False: "false"}[value]
    if isinstance(value, bytes | Blob):
        return repr(to_text(read_content(value, _LONGEST)))
    if isinstance(value, Declaration):
        return " ".join(filter(None, [value.kind, value.subject, value.why and f"({value.why})"]))
    if isinstance(value, Comparator):
        options = value.options | ({"through": value.through.subject} if value.through else {})
        return f"{value.name} {_words(options)}" if options else value.name
    if _is_record(value):
        given = {name: item for name, item in value._asdict().items() if not isinstance(item, Place | Path)}
        defaults = value._field_defaults
        return _words({name: item for name, item in given.items() if name not in defaults or item != defaults[name]})
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_words(item)}" for key, item in value.items()) + "}"
    if isinstance(value, tuple | list | frozenset):
        return f"[{', '.join(map(_words, sorted(value) if isinstance(value, frozenset) else value))}]"
    return str(value) or '""'


def _is_record(value: Any) -> bool:
    return hasattr(value, "_fields")


def _is_list_of_records(value: Any) -> bool:
    return type(value) is tuple and all(map(_is_record, value))


def _joined(name: str, field: str) -> str:
    return f"{name}.{field}" if name else field
