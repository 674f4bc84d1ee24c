"""Changing a text by token and by character, and making it shorter or plainer."""

import string
from collections.abc import Callable, Iterator, Sequence

from likewise.explore.mutation.numbers import mutated_number, number_in, plainer_numbers
from likewise.explore.mutation.supply import Supply
from likewise.explore.mutation.words import NUMBER, TOKEN

# Letters whose case, width or normal form is a trap, and what templates, formats and objects take for their own.
_LETTERS = "éÉßİıǅñΣςЖ日ﬁ²½Ａ٣™№\u00a0\u2003\u200b\u2028’—\u0301\u0308😀𝐀𐐀𐐨"
_MEANINGFUL = ("$&", "$1", "%s", "%d", "%", "{}", "{0}", "__proto__", "constructor", "null", "&amp;", "<a>", "..")
_ESCAPES = ("\\n", "\\t", "\\1", "\\0", "\\\\", "\\x41", "\\101")
_AWKWARD = (*_LETTERS, *_MEANINGFUL, *_ESCAPES, "e\u0301", " ", "  ", "\t", "\n", "\r\n", "'", '"', "\x1b", "\x7f")
_SHORT = ("", "", "a", "A", "0", " ", "-", ".", "_", "aa", "ab")
# One of each sort of trap, for `awkward_texts`.
_ENDS = ("𐐨😀", "éßİǅ", "e\u0301", "$&$1", "%s{}\\1", "\u00a0\x1c\x85\ufeff", " __proto__ constructor ", "\n", "'\"<&>")
_LONGEST_CHANGED = 400
_MOST_CUTS = 24

_Edit = Callable[[list[str], int, Supply], object]


def mutated_text(text: str, supply: Supply, others: Sequence[str] = ()) -> str:
    """The text with one small change. `others` are texts that play the same part in other seeds."""
    chance = supply.chance
    if len(text) > _LONGEST_CHANGED:
        start = chance.randrange(len(text))
        end = start + _LONGEST_CHANGED // 4
        return text[:start] + mutated_text(text[start:end], supply, others) + text[end:]
    luck, tokens = chance.random(), TOKEN.findall(text)
    if luck < 0.04 or not text:
        return chance.choice([chance.choice(_SHORT), chance.choice(_AWKWARD), text[:1], text[:2], text[-1:]])
    if luck < 0.1:
        return "".join(supply.words.pick(chance) for _ in range(chance.choice([1, 1, 2])))
    if luck < 0.22 and others:
        return _spliced(tokens, TOKEN.findall(chance.choice(others)[:_LONGEST_CHANGED]), supply)
    if luck < 0.36:
        tokens = list(text)
    (edit,) = chance.choices(list(_EDITS), list(_EDITS.values()))
    edit(tokens, chance.randrange(len(tokens)), supply)
    return "".join(tokens)


def awkward_texts(text: str) -> list[str]:
    """The text with each sort of trap at both ends, and traps in its place. Chance is slow to try them all."""
    return [*(end + text + end for end in _ENDS), "", "__proto__"]


def mutated_script(text: str, supply: Supply) -> str:
    """A text of a small language with an escape before one of its words, or with one more statement."""
    chance, tokens = supply.chance, TOKEN.findall(text)
    if chance.random() < 0.6:
        at = chance.choice([at for at, token in enumerate(tokens) if token[0].isalnum()] or [0])
        code = chance.choice(["", "", "", "41", "065"])
        return "".join([*tokens[:at], "\\", chance.choice(string.ascii_letters), code, *tokens[at:]])
    statements = [text, chance.choice(["", "", "1", "2", "$"]) + supply.words.pick(chance)]
    return chance.choice([";", "\n", " "]).join(chance.sample(statements, 2))


def _spliced(ours: list[str], theirs: list[str], supply: Supply) -> str:
    chance = supply.chance
    start, end = sorted(chance.randint(0, len(ours)) for _ in range(2))
    first, last = sorted(chance.randint(0, len(theirs)) for _ in range(2))
    joint = chance.choice(["", " ", ";", "\n", ","])
    choices = [
        ours[:start] + theirs[first:],
        ours[:start] + theirs[start:],
        ours[:start] + theirs[first:last] + ours[end:],
        [*ours, joint, *theirs],
    ]
    return "".join(chance.choice(choices))


def _piece(tokens: list[str], supply: Supply) -> str:
    chance = supply.chance
    (kind,) = chance.choices(["word", "own", "sign", "awkward", "character", "escape"], [10, 2, 3, 4, 3, 1])
    if kind == "word":
        return supply.words.pick(chance)
    if kind == "sign":  # one that the text has already is likely to mean something
        return chance.choice(sorted({token for token in tokens if not token[0].isalnum()}) or string.punctuation)
    if kind == "escape":
        return "\\" + chance.choice(string.ascii_letters + string.punctuation)
    return chance.choice({"own": tokens, "awkward": _AWKWARD, "character": string.printable[:95]}[kind])


def _insert(tokens: list[str], at: int, supply: Supply) -> None:
    tokens.insert(supply.chance.choice([at, at, at, 0, len(tokens)]), _piece(tokens, supply))


def _replace(tokens: list[str], at: int, supply: Supply) -> None:
    tokens[at : at + supply.chance.choice([1, 1, 1, 2, 3])] = [_piece(tokens, supply)]


def _replace_by_its_like(tokens: list[str], at: int, supply: Supply) -> None:
    """A word for a word and a sign for a sign, which a grammar is more likely to take."""
    pieces = (_piece(tokens, supply) for _ in range(12))
    alike = (piece for piece in pieces if piece[:1].isalpha() == tokens[at][0].isalpha())
    tokens[at] = next((piece for piece in alike if tokens[at][0].isalnum() or len(piece) == 1), tokens[at])


def _change_a_number(tokens: list[str], at: int, supply: Supply) -> None:
    chance = supply.chance
    at = chance.choice([place for place, token in enumerate(tokens) if NUMBER.fullmatch(token)] or [at])
    old = tokens[at] if NUMBER.fullmatch(tokens[at]) else "1"
    digits = "".join(chance.choices(chance.choice(["9", "0", string.digits]), k=chance.choice([1, 3, 7, 17])))
    spellings = [old + digits, old + digits, f"{old}.{digits}", f"0{old}", f"+{old}", f"{old}e2", f"0x{old}"]
    tokens[at] = chance.choice(spellings) if chance.random() < 0.35 else str(mutated_number(number_in(old), supply))


def _delete(tokens: list[str], at: int, supply: Supply) -> None:
    del tokens[at : at + supply.chance.choice([1, 1, 2, 4, len(tokens)])]


def _repeat(tokens: list[str], at: int, supply: Supply) -> None:
    tokens[at:at] = tokens[at : at + supply.chance.choice([1, 1, 2, 4])] * supply.chance.choice([1, 1, 1, 2, 30])


def _swap(tokens: list[str], at: int, supply: Supply) -> None:
    other = supply.chance.randrange(len(tokens))
    tokens[at], tokens[other] = tokens[other], tokens[at]


def _change_case(tokens: list[str], at: int, supply: Supply) -> None:
    change = supply.chance.choice([str.upper, str.lower, str.title, str.swapcase])
    end = supply.chance.choice([at + 1, len(tokens)])
    tokens[at:end] = map(change, tokens[at:end])


_EDITS: dict[_Edit, int] = {
    _insert: 8,
    _replace: 5,
    _replace_by_its_like: 5,
    _change_a_number: 4,
    _delete: 2,
    _repeat: 2,
    _swap: 1,
    _change_case: 1,
}


def smaller_texts(text: str) -> Iterator[str]:
    """The text without ever shorter runs of its tokens, and then with one token shorter or plainer."""
    tokens = TOKEN.findall(text)
    size = len(tokens)
    while size and len(tokens) // size <= _MOST_CUTS * 4:
        stride = 1 if len(tokens) <= _MOST_CUTS and size <= 4 else size
        for at in range(0, len(tokens), stride):
            yield "".join(tokens[:at] + tokens[at + size :])
        size = size // 2 if size > 8 else min(size - 1, 4)
    for at, token in enumerate(tokens[: _MOST_CUTS * 4]):
        for plainer in _plainer_tokens(token):
            yield "".join([*tokens[:at], plainer, *tokens[at + 1 :]])


def _plainer_tokens(token: str) -> Iterator[str]:
    if NUMBER.fullmatch(token):
        plainer = (str(number) for number in plainer_numbers(number_in(token)))
        yield from [text for text in plainer if len(text) <= len(token)][:5]
        yield from [token[:-1]] if token[1:] else []
    elif token != "a":
        halves = [token[: len(token) // 2], token[1:], token[:-1]] if token[1:] else []
        yield from (each for each in dict.fromkeys(["a", *halves, "a" * len(token)]) if each != token)
