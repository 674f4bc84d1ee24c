"""The texts of an observation, and small faults planted in them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeVar

from likewise.audit.looks import LOOKS
from likewise.channels.files.scope import comparator_at
from likewise.core.case import Case, Comparator
from likewise.core.content import MB, Content, read_content
from likewise.core.observation import Observation
from likewise.core.patterns import compile_pattern
from likewise.core.text import to_bytes, to_text, visible
from likewise.table import TABLES

Item = TypeVar("Item")

_MOST_ROWS = 200
_FOREIGN = " ~ "
_DATE, _ESCAPE, _HEX_ID = r"\d{4}-\d\d-\d\d", r"\x1b\[[\d;?]*[A-Za-z]", r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}\b"
_VOLATILE = "|".join([*(look.pattern for look in LOOKS), _DATE, _ESCAPE, _HEX_ID])
_TOKEN = rf"({_VOLATILE})|(?:(?!{_VOLATILE})[\w\udc80-\udcff])+"
_JSON_VALUE = re.compile(r'("(?:[^"\\]|\\.)*")(\s*:)?|-?\d[\d.eE+-]*|true|false')
# Where a format has its values. A fault in a name or in the markup would be found whatever is ignored.
_VALUES = {
    "csv": r"\A.*|(?P<value>[^,;|\t\r\n]+)",
    "xml": r"""<[!?][^>]*|(?:=["']|>)(?P<value>[^<>"'&]*)""",
    "yaml": r"""(?m)\#.*|[!&*]\S+|["']?[\w.-]++["']?:(?= |$)|(?P<value>\w[\w .:-]*)""",
}


class Text(NamedTuple):
    """A stream, a reply, a file, a name or a cell. `put` gives the observation with another text in its place."""

    where: str
    text: str
    put: Callable[[str], Observation]
    is_content: bool = False  # such as a body, and not a header


class Fault(NamedTuple):
    """A small change to a text. It breaks the look of a `volatile` value, and keeps any other: a digit for a digit."""

    text: Text
    span: tuple[int, int]
    replacement: str
    volatile: bool = False
    is_maskable: bool = True

    def planted(self) -> Observation:
        return self.text.put(self.text.text[: self.span[0]] + self.replacement + self.text.text[self.span[1] :])


def spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    """At most so many items, in golden-ratio steps, since even ones could hit the same column of every line."""
    if len(items) <= most:
        return items
    return [items[at] for at in sorted({int(step * 0.6180339887 % 1 * len(items)) for step in range(most)})]


class _Planter:
    """The text map that lists the texts which a mask's word reaches, and may put `new` in place of one of them."""

    def __init__(self, word: str, at: int = -1, new: str = "") -> None:
        self._word, self._at, self._new = word, at, new
        self.found: list[tuple[str, str]] = []
        self.contents: set[int] = set()  # which of those are content

    def text(self, text: str, on: tuple[str, ...] = (), where: str = "") -> str:
        if self._word not in on:
            return text
        self.found.append((where, text))
        return self._new if len(self.found) - 1 == self._at else text

    def content(self, content: Content, on: tuple[str, ...] = (), where: str = "") -> Content:
        if self._word not in on:
            return content
        self.contents.add(len(self.found))
        start = to_text(read_content(content, MB))
        new = self.text(start, on, where)
        return content if new is start else to_bytes(new) + read_content(content)[MB:]


def texts_of(case: Case, seen: Observation, word: str) -> Iterator[Text]:
    """The texts that a mask with this word in `on` reaches. Of large content, only the start."""

    def put(at: int, new: str) -> Observation:
        return TABLES.rewritten(seen, _Planter(word, at, new))

    TABLES.rewritten(seen, lister := _Planter(word))
    uncompared = {f"step {at}" for at, step in enumerate(case.steps) if step.by}
    # By place, so that two runs line up and a long table does not outweigh the rest.
    places = sorted((where, at, text) for at, (where, text) in enumerate(lister.found) if where not in uncompared)
    for where, texts in groupby(places, itemgetter(0)):
        for _, at, text in spread(list(texts), _MOST_ROWS):
            place = word if where == "step 0" and len(seen.steps) == 1 else where
            yield Text(place, text, partial(put, at), is_content=at in lister.contents)


def comparator_name_at(case: Case, channel: str, where: str, text: str = "") -> str:
    """The name of the comparator for the text at this place."""
    step = re.fullmatch(r"step (\d+)", where) if channel != "files" else None
    comparator = getattr(case.compare_of(case.steps[int(step[1]) if step else 0]), channel, None)
    if channel == "files":
        comparator = comparator_at(case.compare.formats, where)
    if channel in ("response", "outgoing") and not isinstance(comparator, Comparator):  # it is implied by a header
        return "json" if text.lstrip().startswith(("{", "[")) else "bytes"
    return "json" if channel == "result" else comparator.name if isinstance(comparator, Comparator) else "bytes"


def words_of(text: str) -> set[str]:
    return {match[0] for match in compile_pattern(_TOKEN).finditer(text)}


def faults_in(text: Text, lasting: set[str], comparator: str) -> list[Fault]:
    """The faults to plant: just one in a value of JSON, or in a word that is not `lasting` from run to run."""
    if comparator in _VALUES:
        values = [found for found in re.finditer(_VALUES[comparator], text.text) if found["value"]]
        spans = (found.span("value") for found in spread(values, _MOST_ROWS))
        return [fault_for_value(within) for span in spans if (within := _in_words(text, *span, lasting))]
    if comparator not in ("json", "jsonl"):
        return _in_words(text, 0, len(text.text), lasting)
    faults = []
    for match in spread([found for found in _JSON_VALUE.finditer(text.text) if not found[2]], _MOST_ROWS):
        start, end = match.span()
        within = _in_words(text, start, end, lasting)
        volatile = bool(within) and all(fault.volatile for fault in within)
        if match[1] and within and "\\" not in match[0]:
            faults.append(fault_for_value(within))
        elif match[1] or volatile or not match[0].isdigit():
            faults.append(Fault(text, (start, end), '"~"', volatile=volatile))
        else:
            faults.append(Fault(text, (start, start + 1), other_char(match[0][0])))
    return faults


def fault_for_value(faults: list[Fault]) -> Fault:
    """The fault for a whole value, which is volatile if any part of it is."""
    return next((fault for fault in faults if fault.volatile), faults[len(faults) // 2])


def _in_words(text: Text, start: int, end: int, lasting: set[str]) -> list[Fault]:
    words = list(compile_pattern(_TOKEN).finditer(text.text, start, end))
    # A lone figure, such as a version, may well be what differs between the sides.
    figures = re.findall(r"\S*\d\S*", text.text[start:end][:200]) if end - start == len(text.text) < 200 else []
    faults = []
    for word in spread(words, _MOST_ROWS):
        if word[1] or word[0] not in lasting:
            middle = (word.start() + word.end()) // 2
            faults.append(Fault(text, (middle, middle + 1), _FOREIGN, volatile=True))
        elif len(figures) == 1 and word[0] in figures[0] and re.search(r"\d", word[0]):
            faults.append(Fault(text, word.span(), _FOREIGN))
        else:
            faults += [Fault(text, (at, at + 1), other_char(text.text[at])) for at in spread(range(*word.span()), 20)]
    return faults


def other_char(char: str) -> str:
    alike = "12" if char.isdigit() else "AB" if char.isupper() else "ab"
    return alike[char == alike[0]]


def line_of(fault: Fault) -> str:
    text, at = fault.text.text, fault.span[0]
    start = text.rfind("\n", 0, at) + 1
    start = start if at - start < 80 else at - 40
    return visible(f"{fault.text.where}: " + text[start : start + 80].partition("\n")[0])
