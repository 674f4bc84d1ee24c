"""How two sides' calls differ: in the list of a step's calls, and in the input of a call that both made."""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from likewise.core.observation import Sent
from likewise.core.text import counted, to_bytes, visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison
from likewise.judge.messages import implied_comparator

_BARE_WORD = re.compile(r"[\w@%+=:,./<>~^{}-]+")
_LONGEST_QUOTED = 100


def sent_differences(comparison: Comparison, ref: list[Sent], port: list[Sent]) -> Iterator[Difference]:
    by_step = defaultdict[int, tuple[list[Sent], list[Sent]]](lambda: ([], []))
    for side, items in enumerate((ref, port)):
        for item in items:
            by_step[item.step][side].append(item)
    for step, (old, new) in sorted(by_step.items()):
        old_calls, new_calls = list(map(_without_input, old)), list(map(_without_input, new))
        if old_calls != new_calls:
            summary = _summary(old_calls, new_calls)
            yield Difference("outgoing", step, summary=summary, ref=_listed(old), port=_listed(new))
        yield from _input_differences(comparison.of_step(step), old, new)


def _input_differences(comparison: Comparison, ref: list[Sent], port: list[Sent]) -> Iterator[Difference]:
    """Each of the reference's calls is held against the port's next one that is like it."""
    alike = defaultdict[Sent, deque[Sent]](deque)
    for item in port:
        alike[_without_input(item)].append(item)
    for old in ref:
        if not (others := alike[_without_input(old)]):
            continue
        new, line = others.popleft(), line_of(old)
        name = visible(line if len(line) <= _LONGEST_QUOTED else old.target)
        if old.headers != new.headers:
            ours, theirs = (to_bytes("".join(f"{header}\n" for header in each.headers)) for each in (old, new))
            yield Difference("outgoing", old.step, summary=f"the headers of {name} differ", ref=ours, port=theirs)
        what = f"the {'body' if old.kind == 'http' else 'input'} of {name}"
        comparator = implied_comparator(old.headers, new.headers)
        if (old.input or new.input) and (found := comparison.mismatch(comparator, old.input, new.input, what)):
            summary = f"{what} differs" + (f": {found.summary}" if found.summary else "")
            yield Difference("outgoing", old.step, summary=summary, ref=found.ref, port=found.port)


def _summary(ref: list[Sent], port: list[Sent]) -> str:
    if Counter(ref) == Counter(port):
        return "the same calls in another order; if they are made at once, use compare: {outgoing: unordered}"
    if len(ref) != len(port):
        return f"{counted(len(ref), 'call')} in the reference, {len(port):,} in the port"
    return ""


def _without_input(item: Sent) -> Sent:
    return item._replace(input=b"", headers=())


def _listed(items: list[Sent]) -> bytes:
    return to_bytes("".join(f"{line_of(item)}\n" for item in items))


def line_of(item: Sent) -> str:
    """A call as reports show it."""
    line = " ".join(map(_quoted, (item.target, *item.arguments)))
    return f"{line}  (in {_quoted(item.folder)})" if item.folder else line


def _quoted(word: str) -> str:
    """A word in which its end can be seen. JSON's is a spelling in which a secret is still recognised."""
    return word if _BARE_WORD.fullmatch(word) else json.dumps(word, ensure_ascii=False)
