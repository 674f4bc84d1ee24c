"""Words that an argument takes or refuses, found by trying them on its type."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable
from typing import Any

WORDS = ("x", "1", "2", "sample.txt", "sample-folder", "0", "0.5", "10", "100", "1024", "65535", "-1", "a=b", "1,2")
FORMATTED = ("2024-01-02", "03:04:05", "1.2.3", "1x1", "1s", "127.0.0.1", "00000000-0000-4000-8000-000000000000")
NO_CHOICE = ("no-such-choice", "0", "1", "99", "999999999", "-1")
_LONGEST_RANGE = 100
REFUSED, _CRASHED = object(), object()


def converted(convert: Callable[[str], Any], refusal: type[Exception], word: str) -> Any:
    """What a type makes of a word. A file that it creates is removed, or a later type would find it."""
    before = set(os.listdir())
    try:
        return convert(word)
    except refusal:
        return REFUSED
    except (Exception, SystemExit):
        return _CRASHED
    finally:
        for name in set(os.listdir()) - before:
            (shutil.rmtree if os.path.isdir(name) else os.unlink)(name)


def fitting(attempt: Callable[[str], Any], words: Iterable[str], default: Any = REFUSED) -> str | None:
    """The first word that fits. The default comes last: argparse takes it for an argument that was not given."""
    fallback = None
    for word in words:
        value = attempt(word)
        if value is not REFUSED and value is not _CRASHED:
            if value is not default:
                return word
            fallback = fallback or word
    return fallback


def mistyped(attempt: Callable[[str], Any], sample: str | None) -> dict[str, str]:
    """A word of the wrong type, by the name of its mistake; nothing if the type takes any word."""
    if attempt("x") is not REFUSED:
        return {}
    is_number = sample is not None and type(attempt(sample)).__name__ in ("int", "float", "Decimal", "complex")
    return {"invalid-number" if is_number else "invalid-value": "x"}


def choice_words(choices: Any, attempt: Callable[[str], Any]) -> list[str]:
    """The word to type for each choice, which for a member of an enum may be its name or its value."""
    if isinstance(choices, range) and choices[_LONGEST_RANGE:]:
        choices = [choices[0], choices[-1]]
    if not isinstance(choices, Iterable):  # argparse asks only for `in`
        return []
    spellings = ([str(getattr(each, key, each)) for key in ("name", "value")] + [str(each)] for each in choices)
    words = [word for word in (fitting(attempt, each) for each in spellings) if word is not None]
    return sorted(set(words)) if isinstance(choices, (set, frozenset)) else list(dict.fromkeys(words))


def by_identity(named: Iterable[tuple[str, Any]], above: list[Any]) -> list[tuple[Any, list[str]]]:
    """Each subcommand with all of its names. Sorted, since they may have been added from a set."""
    found: dict[int, tuple[Any, list[str]]] = {}
    for name, command in named:
        if command is not None and not any(command is each for each in above):
            found.setdefault(id(command), (command, []))[1].append(name)
    return sorted(((each, names[:1] + sorted(names[1:])) for each, names in found.values()), key=lambda pair: pair[1])
