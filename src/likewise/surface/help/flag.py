"""One flag as help spells it: `-k, --key=KEYDEF`."""

import re
from typing import NamedTuple

# No real flag's spellings are longer, and the limit keeps the patterns below cheap.
LONGEST_SYNOPSIS = 2000

_SPELLING = re.compile(r"--(?:\[no-?\])?[^\W_](?:[\w.+-]*[\w+])?|-[^\W\d_](?:[\w.-]*\w)?|-[\d?#@:%](?!\w|\.\d)")
WORD = re.compile(r"(?:<[^<>]*>|\{[^{}]*\}|\[[^\[\]]*\]|\"[^\"]*\"|\S)+")
_SEPARATOR = re.compile(r"(?:, ?| ?[|/] ?| or )(?=--?[\w?\[])| (?=--[\w\[]|-[\w?](?:[ ,]|$))")
_SPACED_ALIAS = re.compile(r"(?<!\S)(--?[\w?][\w-]*) (?=-[a-z][a-z-]+(?: |$))")  # -h -help
_DASHLESS_ALIAS = re.compile(r", [A-Za-z](?=, -)|,/[\w?](?!\S)")  # -p, p, --pid and -help,/?
_DIGIT_RANGE = re.compile(r"^-(\d) ?\.\.\.? ?-(\d)$")
_NEGATABLE = re.compile(r"--\[(no-?)\](.+)")
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z][\w-]*[,.;:]?")
_NAME = r"[\w][\w.+:/-]{0,60}"
_QUOTED = rf"['\"`‘]{_NAME}['\"`’]"
_QUOTED_LIST = re.compile(rf"{_QUOTED}(?:(?: \([^()]{{1,30}}\))?(?:,? or |, and |, ?| ?\| ?){_QUOTED})+")
_NAMED_LIST = re.compile(
    r"(?:(?:possible|valid|allowed) (?:values|choices)|choices|one of)(?: are:?|:) ([^\[\]();]{1,2000})", re.IGNORECASE
)
_BULLET = re.compile(rf" - ({_NAME}?)(?=: | - | \[|$)")


class Flag(NamedTuple):
    spellings: tuple[str, ...]
    placeholder: str | None = None  # None if it takes no value
    optional: bool = False  # the value may be left out
    choices: tuple[str, ...] = ()
    values: int = 0  # how many words the value takes; the fewest above none, if it repeats
    description: str = ""


def read_synopsis(text: str, plain_words: int) -> Flag | None:
    """The flag that all of `text` spells, if any. More than `plain_words` ordinary words after it make it prose."""
    if len(text) > LONGEST_SYNOPSIS:
        return None
    spellings: list[str] = []
    flag = Flag(())
    text = _DIGIT_RANGE.sub(lambda ends: ", ".join(f"-{n}" for n in range(int(ends[1]), int(ends[2]) + 1)), text)
    text = _SPACED_ALIAS.sub(r"\1, ", _DASHLESS_ALIAS.sub("", text))
    for part in _SEPARATOR.split(text.rstrip(",")):
        spelling = _SPELLING.match(part)
        if not spelling:
            return None
        name, value = spelling[0], part[spelling.end() :]
        if not re.fullmatch(r"-[A-Z]{3,}", name):  # -NUM stands for any number
            spellings += both_senses(name)
        if value not in ("", "..."):
            if not _is_value(value, plain_words):
                return None
            flag = with_value(flag, value)
            if name.startswith("--") and spellings.count(name) > 1:  # --check, --check=first
                flag = flag._replace(optional=True, choices=literal_value(flag))
    return flag._replace(spellings=tuple(dict.fromkeys(spellings))) if spellings else None


def literal_value(flag: Flag) -> tuple[str, ...]:
    """The placeholder as a choice, if it could be a word to type as it is."""
    return flag.choices or tuple(re.findall(r"^[a-z][a-z-]*$", flag.placeholder or ""))


def both_senses(spelling: str) -> list[str]:
    negatable = _NEGATABLE.fullmatch(spelling)
    return [f"--{negatable[2]}", f"--{negatable[1]}{negatable[2]}"] if negatable else [spelling]


def _is_value(text: str, plain_words: int) -> bool:
    if text[0] not in " =[<{#" or (text[-1] in ".,;" and not text.endswith("...")):
        return False
    words = WORD.findall(text)
    if text[0] != " " and any(_PLAIN_WORD.fullmatch(word) for word in words[1:]):
        return False
    plain = [word for word in words if _PLAIN_WORD.fullmatch(word)]
    if plain and (len(plain) < len(words) or (len(words) > 1 and not text.islower())):
        return False
    return len(plain) <= plain_words and not any(word[0] == "(" and "|" not in word for word in words)


def with_value(flag: Flag, text: str) -> Flag:
    """The flag with the value that follows its spelling, such as `=KEYDEF`, `[=WHEN]` or ` name value`."""
    attached = not text.startswith(" ")
    if re.match(r"[ =][^\[]|\s?\[[^\[\]]* \[", text):
        text = re.sub(r" ?\[[^\[\]]*\.\.\.\]$", "", text)
    text = text.strip().removeprefix("=").removesuffix("...").strip()
    optional = _is_enclosed(text, "[]") and (attached or "|" not in text)
    if optional:
        text = text[1:-1].removeprefix("=").partition(" [")[0].removesuffix("...").strip()
    elif "[=" in text:  # a type, then the value that is implied
        text, optional = text.partition("[=")[0], True
    words = [word for word in WORD.findall(text) if word not in ("...", "RANGE")]
    bare = text[1:-1] if any(_is_enclosed(text, pair) for pair in ("<>", "{}", "[]", "()")) else text
    if text.startswith("<") and re.fullmatch(r"[A-Z]+(?: [A-Z]+)+", bare):  # a tuple of types
        words = bare.split()
    names = re.split(r" ?[,|] ?" if text.startswith("{") else r" ?\| ?", bare)
    listed = (len(names) > 1 or text.startswith("{")) and all(re.fullmatch(r"[\w.+:/-]+", name) for name in names)
    return flag._replace(
        placeholder=(text if listed else bare.strip("'")) or "VALUE",
        optional=optional,
        choices=tuple(names) if listed and not (text.startswith("<") and text.isupper()) else (),
        values=max(len(words), 1),
    )


def _is_enclosed(text: str, pair: str) -> bool:
    """Whether the bracket that opens `text` is the one that ends it, as it is not in `[-]N[bkm]`."""
    depth = 0
    for position, char in enumerate(text):
        depth += (char == pair[0]) - (char == pair[1])
        if depth <= 0:
            return position == len(text) - 1 and position > 0
    return False


def with_described_choices(flag: Flag) -> Flag:
    if flag.placeholder is None or flag.choices:
        return flag
    return flag._replace(choices=tuple(dict.fromkeys(_described_choices(flag.description))))


def _described_choices(description: str) -> list[str]:
    if named := _NAMED_LIST.search(description):
        if named[1].startswith("- "):
            return _BULLET.findall(description, named.start())
        listing = named[1].partition(". ")[0].strip(". ")
        names = [name.strip("'\"`") for name in re.split(r",? or |,? and |, ?| ?\| ?", listing)]
        if all(re.fullmatch(_NAME, name) for name in names):
            return names
    quoted = _QUOTED_LIST.search(description)
    names = [name[1:-1] for name in re.findall(_QUOTED, quoted[0])] if quoted else []
    return [] if any(re.search(r"\.[a-z]|/", name) for name in names) else names  # file names are examples
