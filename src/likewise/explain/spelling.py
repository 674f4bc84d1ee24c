"""Output as a reader sees it: printable text as it is, and a mark such as ⟨tab⟩ for what leaves no ink.

Output that reads like a mark has its bracket marked, so a mark is always likewise's own.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, groupby, pairwise

from likewise.core.verdict import DiffLine

Spans = tuple[tuple[int, int], ...]

_NAMES = {"\t": "tab", "\n": "LF", "\r": "CR", "\x1b": "ESC", " ": "space"}
_MEANINGS = {"tab": "a tab", "LF": "a newline", "CR": "a carriage return", "ESC": "an escape", "space": "a space"}
_NAME = r"(tab|LF|CR|ESC|space|byte [0-9A-F]{2}|U\+[0-9A-F]{4,6})(?: x\d+)?"
_MARK = re.compile(f"⟨{_NAME}⟩")
_IMITATION = re.compile(f"[⟨\u2329\u3008\u276c\u2770\u29fc](?={_NAME})")
# Python calls these printable: fillers, the blank of braille, and selectors of a variant.
_INKLESS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_TWINS = {
    "CYRILLIC": "A=A VE=B IE=E KA=K EM=M EN=H O=O ER=P ES=C TE=T U=Y HA=X DZE=S JE=J BYELORUSSIAN-UKRAINIAN_I=I",
    "GREEK": "ALPHA=A BETA=B EPSILON=E ZETA=Z ETA=H IOTA=I KAPPA=K MU=M NU=N OMICRON=O RHO=P TAU=T UPSILON=Y CHI=X",
}
_AS_LATIN = dict.fromkeys([0x2010, 0x2012, 0x2013, 0x2212], "-") | {
    ord(unicodedata.lookup(f"{script} {size} LETTER {name.replace('_', ' ')}")): spelt
    for script, twins in _TWINS.items()
    for name, latin in (twin.split("=") for twin in twins.split())
    for size, spelt in (("CAPITAL", latin), ("SMALL", latin.lower()))
    if size == "CAPITAL" or latin in ("AEOPCYXSJI" if script == "CYRILLIC" else "O")
}
_SHORTEST_RUN = 4
_MOST_KEYED = 8


def spelt(sign: str, text: str, spans: Spans = (), twins: Collection[str] = ()) -> DiffLine:
    """A printable line. `spans` move with their text, and `twins` are characters to mark though they have ink."""
    ink = len(text.rstrip(" ")) if sign in "-+" else len(text)
    odd = {found.start() for pattern in (_IMITATION, _INKLESS) for found in pattern.finditer(text)}
    if text.isprintable() and ink == len(text) and not (odd or twins):
        return DiffLine(sign, text, spans)

    def marked(at: int) -> str:
        return text[at] if at >= ink or at in odd or text[at] in twins or not text[at].isprintable() else ""

    def part(start: int, end: int) -> str:
        runs = ((char, list(run)) for char, run in groupby(range(start, end), marked))
        return "".join(_marks(char, len(run)) if char else text[run[0] : run[-1] + 1] for char, run in runs)

    parts = [part(start, end) for start, end in pairwise([0, *(at for span in spans for at in span), len(text)])]
    ends = list(accumulate(map(len, parts)))
    return DiffLine(sign, "".join(parts), tuple(zip(ends[::2], ends[1::2], strict=False)))


def spelt_path(path: str) -> str:
    """A printable path. An accent that is apart from its letter is marked: another name may have the two joined."""
    apart = () if unicodedata.is_normalized("NFC", path) else set(filter(unicodedata.combining, path))
    return spelt("-", path, twins=apart).text


def _marks(char: str, count: int) -> str:
    code = ord(char)
    name = f"byte {code - 0xDC00:02X}" if 0xDC80 <= code <= 0xDCFF else _NAMES.get(char, f"U+{code:04X}")
    return f"⟨{name} x{count}⟩" if count >= _SHORTEST_RUN else f"⟨{name}⟩" * count


def twins_in(line: str, others: Iterable[str]) -> set[str]:
    """The characters outside ASCII that alone tell a word of `line` from one that looks the same in `others`."""
    by_look: dict[str, set[str]] = {}
    for word in {word for other in others for word in _words(other)}:
        by_look.setdefault(_look(word), set()).add(word)
    found = set()
    for word in {word for word in _words(line) if not word.isascii()}:
        for twin in by_look.get(_look(word), set()) - {word}:
            found |= {char for char in set(word) - set(twin) or word if not char.isascii()}
    return found


def _words(line: str) -> list[str]:
    return re.findall(r"[-0-9A-Za-z\x80-\U0010ffff]+", line)


def _look(word: str) -> str:
    return word if word.isascii() else unicodedata.normalize("NFKD", word).translate(_AS_LATIN)


def key_to(texts: Iterable[str]) -> str:
    """What the marks in these spelt texts stand for. Empty if they have none."""
    names = list(dict.fromkeys(name for text in texts if "⟨" in text for name in _MARK.findall(text)))
    entries = [f"⟨{name}⟩ is {_meaning(name)}" for name in names[:_MOST_KEYED]]
    if names[_MOST_KEYED:]:
        entries.append("the others name a code point or a byte in hex")
    return "key: " + ", ".join(entries) if entries else ""


def with_key(lines: Sequence[DiffLine], path: str | None = None) -> tuple[DiffLine, ...]:
    """A diff that ends with the one key to its marks and to those of its `path`, if there are any."""
    kept = tuple(line for line in lines if line.kind != "key")
    key = key_to([spelt_path(path or ""), *(line.text for line in kept if line.sign != "@")])
    return (*kept, DiffLine("@", key, kind="key")) if key else kept


def _meaning(name: str) -> str:
    if name.startswith("U+"):
        return unicodedata.name(chr(int(name[2:], 16)), "a character that does not print").lower()
    return _MEANINGS.get(name, "a byte that is not UTF-8")
