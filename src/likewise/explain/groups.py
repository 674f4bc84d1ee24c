"""The cause of a failure, in words that leave out what belongs to the one case.

It depends on nothing but that case, so a group keeps its id from run to run, whichever other cases run or fail.
"""

import re

from likewise.core.case import Case
from likewise.core.content import read_content
from likewise.core.digest import digest_of
from likewise.core.text import to_text
from likewise.core.verdict import Difference, Group, Verdict
from likewise.table import TABLES

_TOKEN = re.compile(r"\w+|[^\w\s]")
_NUMBER = re.compile(r"-?\d[\d,]*")
_HEX_ROW = re.compile(r"[0-9a-f]{8}:? +[0-9a-f]{2} ")
_NO_CAUSE = ("other bytes", "other numbers", "lines changed", "lines missing", "lines added")
_INPUT_READ = 1 << 20
_MOST_WORDS = 12  # output with more new words than a message has is data


def group_of(verdict: Verdict, case: Case) -> Group:
    """The group of a verdict whose differences have their diffs."""
    given = _vocabulary(case)
    differences = verdict.differences
    if any(each.channel == "exit" for each in differences):
        # What a program that stopped did not get to print or write says nothing of why it stopped.
        differences = tuple(
            each._replace(summary="", hint=None, diff=tuple(line for line in each.diff if line.sign == "+"))
            if each.channel == "stdout"
            else each
            for each in differences
            if each.channel in ("exit", "stderr") or (each.channel == "stdout" and _new_words(each, "+", given))
        )
    causes = {_cause(each, given): each for each in differences}
    if not causes:
        return Group(digest_of(_general(verdict.reason, given))[-8:], _general(verdict.reason, given))
    vague = any(not each.hint and _change(each, given) in _NO_CAUSE and each.kind == "" for each in differences)
    return Group(digest_of(sorted(causes))[-8:], "; ".join(_readable(*each, given) for each in causes.items()), vague)


def _readable(cause: str, difference: Difference, given: set[str]) -> str:
    """The first changed lines, in place of the bare words that tell a cause."""
    words = _change(difference, given)
    if not (words.startswith(("lacks", "has")) and cause.endswith(words)):
        return cause
    lines = (_side(difference, sign).strip().partition("\n")[0] for sign in "-+")
    return cause.removesuffix(words) + " -> ".join(
        f'"{_general(line, given)}"' if line else "nothing" for line in lines
    )


def _vocabulary(case: Case) -> set[str]:
    texts = []
    for step in case.steps:
        contents = [step.stdin, *(fixture.content for fixture in step.fixtures)]
        texts += [to_text(read_content(content, _INPUT_READ)) for content in contents]
        texts += [*TABLES.kind_of(step).words(step), *filter(None, step.env.values())]
        texts += [fixture.path for fixture in step.fixtures]
    return set(_TOKEN.findall("\n".join(texts).lower()))


def _is_data(token: str, given: set[str]) -> bool:
    return token.lower() in given or any(map(str.isdigit, token))


def _general(text: str, given: set[str]) -> str:
    text = re.sub(r"\b\d+(?:,\d{3})* (byte|file|line|name|row|time)s?\b", r"N \1s", text)
    return re.sub(
        r"\*(\W{0,2}\*)+", "*", re.sub(r"\w+", lambda each: "*" if _is_data(each[0], given) else each[0], text)
    )


def _cause(difference: Difference, given: set[str]) -> str:
    if difference.channel == "exit":
        return f"exit: {difference.summary}"
    path = _general(difference.path.partition("/")[2], given) if difference.path else ""
    head = f"{difference.channel} {path}".strip()
    if difference.hint:
        return f"{head}: {difference.hint.cause}"
    summary = _general(difference.summary, given)
    if difference.kind in ("missing", "extra"):
        return f"{head}: {summary.partition(':')[0]}"
    return ": ".join(filter(None, [head, summary, _change(difference, given)]))


def _change(difference: Difference, given: set[str]) -> str:
    old, new = (_side(difference, sign) for sign in "-+")
    if _HEX_ROW.match(old or new):
        return "other bytes"
    if old and new and old.lower() == new.lower():
        return "letter case"
    if old and new and _NUMBER.sub("0", old) == _NUMBER.sub("0", new):
        return "other numbers"
    lost, gained = (_new_words(difference, sign, given) for sign in "-+")
    if not (lost or gained) or (difference.channel != "stderr" and len(lost + gained) > _MOST_WORDS):
        return "lines changed" if old and new else "lines missing" if old else "lines added" if new else ""
    return ", ".join(f"{verb} {' '.join(words)}" for verb, words in (("lacks", lost), ("has", gained)) if words)


def _side(difference: Difference, sign: str) -> str:
    return "".join(line.text + "\n" for line in difference.diff if line.sign == sign)


def _new_words(difference: Difference, sign: str, given: set[str]) -> list[str]:
    """The words of one side's changed lines that are neither on the other side nor from the input.

    Marks count only where no word does, since an input's own marks would hide some of a message's.
    """
    ours, theirs = (_TOKEN.findall(_side(difference, each)) for each in (sign, "+" if sign == "-" else "-"))
    tokens = [token for token in dict.fromkeys(ours) if token not in theirs and not _is_data(token, given)]
    return [token for token in tokens if len(token) > 2] or [each for each in tokens if theirs and not each.isalnum()]
