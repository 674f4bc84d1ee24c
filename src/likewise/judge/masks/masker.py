"""Applying `normalize` rules to one side."""

import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from likewise.core.content import MB, MEMORY_LIMIT, Content, open_content, read_content, sha256_of
from likewise.core.declaration import Declaration, Mask
from likewise.core.errors import LikewiseError
from likewise.core.patterns import compile_pattern, seconds_allowed
from likewise.core.text import to_bytes, to_text, visible

if TYPE_CHECKING:
    import regex

# A numbered match first gets a tag: high surrogates, which no decoded output holds and no later `\d` can match.
TAG = "([\ud800-\udbff]+)"
_SAMPLES = 3
_LONGEST_SAMPLE = 200
# What may match a newline or tell where a text ends: most escapes, a negated or named set, and any flag but i.
_MAY_SEE_PAST_A_LINE = re.compile(r"\\[^\WdwSbB1-9]|\[[\^:]|\(\?(?![:=!<>P]|i[:)])|[\0-\n]")


# A comparator takes bytes, which cannot hold a tag: for that trip it is spelt in private-use characters.
SPELL = {0xD800 + digit: 0x10F000 + digit for digit in range(0x400)}
UNSPELL = {spelt: plain for plain, spelt in SPELL.items()}


class Tagged(bytes):
    """Masked content that still holds tags, which are real in `text` and spelt in the bytes."""

    text: str


class Filler(NamedTuple):
    """The text map that puts numbers in place of tags."""

    fill: Callable[[str], str]

    def text(self, text: str, on: tuple[str, ...] = (), where: str = "") -> str:
        return self.fill(text) if on else text

    def content(self, content: Content, on: tuple[str, ...] = (), where: str = "") -> Content:
        return to_bytes(self.fill(content.text)) if isinstance(content, Tagged) else content


# By a content's digest and its channels: what it was masked to, and the first texts that each mask replaced.
Masked = dict[tuple[str, tuple[str, ...]], tuple[Content, list[tuple[Declaration, list[str]]]]]


class Masker:
    """The text map that applies masks. `hidden` has the first few texts that each one replaced.

    `series` has each tag that was handed out, and the `replace` of the rules that it is counted among. The maskers of
    one comparison share `done`, so that content which both sides have is masked once. One that `skims` leaves large
    content as it is, and only finds out which masks match there.
    """

    def __init__(self, masks: tuple[Mask, ...], used: set[Declaration], done: Masked, *, skims: bool = False) -> None:
        self._masks, self._used, self._done, self._skims = masks, used, done, skims
        self._samples: list[tuple[Declaration, list[str]]] | None = None  # of the content that is being masked
        self._tags: dict[tuple[str, str], str] = {}
        self.series: dict[str, str] = {}
        self.hidden: dict[Declaration, dict[str, None]] = {}

    def text(self, text: str, on: tuple[str, ...] = (), where: str = "") -> str:
        for mask in self._masks:
            if not mask.on.isdisjoint(on):
                text = self._apply(mask, text)
        return text

    def content(self, content: Content, on: tuple[str, ...] = (), where: str = "") -> Content:
        reaching = [mask for mask in self._masks if not mask.on.isdisjoint(on)]
        if not reaching:
            return content
        if any(mask.numbered for mask in reaching):  # its tags are this side's own
            return self._masked(content, on, reaching)
        key = sha256_of(content), on
        if key not in self._done:
            self._samples = []
            self._done[key] = self._masked(content, on, reaching), self._samples
            self._samples = None
        masked, samples = self._done[key]
        for rule, texts in samples:
            self._keep(rule, texts)
        return masked

    def _masked(self, content: Content, on: tuple[str, ...], reaching: list[Mask]) -> Content:
        if self._skims and len(content) > MEMORY_LIMIT and all(map(_stays_in_a_line, reaching)):
            self._skim(content, on, {mask.declaration for mask in reaching})
            return content
        text = to_text(read_content(content))
        masked = self.text(text, on)
        try:
            return content if masked == text else to_bytes(masked)
        except UnicodeEncodeError:
            tagged = Tagged(to_bytes(masked.translate(SPELL)))
            tagged.text = masked
            return tagged

    def _skim(self, content: Content, on: tuple[str, ...], rules: set[Declaration]) -> None:
        """Apply the masks to some whole lines at a time, until each of them has matched."""
        with open_content(content) as file:
            while True:
                lines = file.read(MB) + file.readline()
                self.text(to_text(lines.removesuffix(b"\n")), on)
                if rules <= self._used or not lines.endswith(b"\n"):
                    return

    def _apply(self, mask: Mask, text: str) -> str:
        import regex

        replace = partial(self._tagged, mask) if mask.numbered else mask.replace
        try:
            masked, count = compile_pattern(mask.pattern, mask.dotall).subn(
                replace, text, timeout=seconds_allowed(text)
            )
        except (TimeoutError, ValueError, IndexError, regex.error) as error:
            cause = "timed out; simplify it" if isinstance(error, TimeoutError) else f"cannot be applied: {error}"
            raise LikewiseError(f"{mask.declaration.place}: the pattern {visible(mask.pattern)} {cause}") from None
        if count:
            self._used.add(mask.declaration)
            self._note_hidden(mask, text)
        return masked

    def _note_hidden(self, mask: Mask, text: str) -> None:
        if self._samples is not None:
            self._samples.append((mask.declaration, _first_matches(mask, text)))
        elif len(self.hidden.get(mask.declaration, ())) < _SAMPLES:
            self._keep(mask.declaration, _first_matches(mask, text))

    def _keep(self, rule: Declaration, texts: list[str]) -> None:
        samples = self.hidden.setdefault(rule, {})
        samples |= dict.fromkeys(texts[: _SAMPLES - len(samples)])

    def _tagged(self, mask: Mask, match: "regex.Match[str]") -> str:
        """The replacement with its tag, inside `<…>` or a closing quote, so that masked JSON still parses."""
        key = (mask.replace, match[0])
        tag = self._tags.get(key)
        if tag is None:
            count = len(self._tags)
            tag = self._tags[key] = "".join(chr(0xD800 + (count >> shift & 0x3FF)) for shift in (20, 10, 0))
            self.series[tag] = mask.replace
        text = match.expand(mask.replace)
        head, bracket, tail = text.rpartition(">")
        if bracket:
            return f"{head}:{tag}>{tail}"
        return f'{text[:-1]}<{tag}>"' if text.endswith('"') else f"{text}<{tag}>"


def unnumbered_masker(masks: tuple[Mask, ...]) -> Masker:
    """A masker for one text at a time, outside of any comparison."""
    return Masker(tuple(mask._replace(numbered=False) for mask in masks), used=set(), done={})


def _stays_in_a_line(mask: Mask) -> bool:
    """Whether the mask is sure to match the same in some lines of a text as it does there in the whole."""
    return not (mask.dotall or _MAY_SEE_PAST_A_LINE.search(mask.pattern))


def _first_matches(mask: Mask, text: str) -> list[str]:
    matches = compile_pattern(mask.pattern, mask.dotall).finditer(text, timeout=2 * seconds_allowed(text))
    return [visible(re.sub(TAG, "", match[0][:_LONGEST_SAMPLE])) for match in islice(matches, _SAMPLES)]
