"""The usage lines of help, and the flags in them."""

import re
from collections.abc import Iterator

from likewise.surface.help.flag import LONGEST_SYNOPSIS, Flag, both_senses, read_synopsis, with_value
from likewise.surface.help.options import indent_of

_START = re.compile(r"\s*(?:usage(?: of \S+)?:|usage$|or:)", re.IGNORECASE)
_FLAG = re.compile(r"(?<![^\s\[({|])(?:--(?:\[no-?\])?\w[\w-]*|-[A-Za-z0-9]+(?:\|[A-Za-z](?![\w-]))*)")
_TOKEN = re.compile(r"[\[\]{}()<>]|\||(?<= )-[\w-]")


def split_usage(lines: list[str]) -> tuple[str, list[str]]:
    """The usage lines, and the text with blank lines in their place."""
    usage: list[str] = []
    rest: list[str] = []
    margin: int | None = None
    for line in lines:
        start = _START.match(line)
        if start and (margin is not None or not line.lstrip().startswith("or")):
            margin = indent_of(line)
            usage.append(line[start.end() :].strip())
        elif margin is not None and indent_of(line) > margin and not _starts_list(line):
            usage.append(line.strip())
        else:
            margin = None
        rest.append(line if margin is None else "")
    return "\n".join(filter(None, usage)), rest


def _starts_list(line: str) -> bool:
    # A usage line that wraps onto a flag is indented past the program's name.
    return line.endswith(":") or (line.lstrip().startswith("-") and (indent_of(line) <= 8 or "  " in line.lstrip()))


def usage_flags(usage: str, listed: set[str]) -> Iterator[Flag]:
    """One flag for each mention. `listed` tells `-name` from the cluster `-nru`."""
    has_long_words = any(re.fullmatch(r"-[a-z][\w-]{2,}", spelling) for spelling in listed)
    depth = position = 0
    for match in _FLAG.finditer(usage):
        between = usage[position : match.start()]
        depth = max(0, depth + sum(map(between.count, "[{(")) - sum(map(between.count, "]})")))
        position, word = match.start(), match[0]
        if has_long_words and word not in listed and re.fullmatch(r"-[A-Z][a-z]{3,}", word):  # -Olevel
            yield with_value(Flag((word[:2],)), word[2:])
            continue
        is_cluster = "|" in word or all(f"-{letter}" in listed for letter in word[1:])
        if word.startswith("--") or word in listed or (has_long_words and not is_cluster):
            names = [both_senses(word)]
        elif _is_number(word, listed) or (len(word) > 2 and not depth):
            continue
        else:
            names = [[f"-{letter}"] for letter in word[1:].replace("|", "")]
        value = _value(usage[match.end() : match.end() + LONGEST_SYNOPSIS // 10].partition("\n")[0])
        if not depth and value.startswith(" "):  # outside brackets, an operand looks just like a value
            value = "" if word in listed or word.startswith("--") else re.sub(r"^( [^\s\[]*).*", r"\1", value).rstrip()
        for spellings in names:
            flag = Flag(tuple(spellings))
            yield with_value(flag, value) if value and read_synopsis(f"-x{value}", plain_words=2) else flag


def _is_number(word: str, listed: set[str]) -> bool:
    if word[1:].isdigit():
        return not all(f"-{digit}" in listed for digit in word[1:])
    return word in ("-NUM", "-NUMBER", "-COUNT", "-WIDTH", "-SIGNAL", "-SIG", "-OPTION", "-OPTIONS")


def _value(text: str) -> str:
    """What follows a flag, up to the end of its brackets or the next flag."""
    depth, end = 0, len(text)
    for token in _TOKEN.finditer(text):
        opens_flag = text.startswith("[-", token.start()) and not text.startswith("[-]", token.start())
        depth += (token[0] in "[{(<") - (token[0] in "]})>")
        alternative = token[0] == "|" and text[token.end() : token.end() + 1] in " -"
        if opens_flag or depth < 0 or (depth == 0 and (alternative or token[0].startswith("-"))):
            end = token.start()
            break
    return text[:end].rstrip().removesuffix("...").rstrip()
