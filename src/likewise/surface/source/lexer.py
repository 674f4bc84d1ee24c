"""Words and strings, apart from comments, in a language that has no grammar here."""

import re
from collections.abc import Iterator

_SLASHES = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_HASH = r"(?<!\$)#[^\n]*"
_COMMENTS = {
    ".rb .cr": rf"^=begin\b.*?^=end|{_HASH}",
    ".pl .pm": rf"^=[a-z].*?(?:^=cut|\Z)|{_HASH}",
    ".jl": rf"#=.*?=#|{_HASH}",
    ".nim": rf"#\[.*?\]#|{_HASH}",
    ".ps1 .psm1": rf"<#.*?#>|{_HASH}",
    ".r .ex .exs .tcl .awk .zsh .fish .toml .yaml .yml .mk .cmake .pyx .mojo": _HASH,
    ".ini .cfg .conf": rf"^[ \t]*;[^\n]*|{_HASH}",
    ".c .cs .kt .kts .swift .scala .dart .zig .groovy .m .mm .v .odin .cu .proto .json .jsonc": _SLASHES,
    ".d": rf"/\+.*?\+/|{_SLASHES}",
    ".lua": r"--\[(?P<level>=*)\[.*?\](?P=level)\]|--[^\n]*",
    ".hs .elm .purs": r"\{-.*?-\}|--[^\n]*",
    ".sql .adb .ads": r"/\*.*?\*/|--[^\n]*",
    ".ml .mli .fs .fsx": r"\(\*(?!\)).*?\*\)|//[^\n]*",
    ".pas .pp": r"\(\*.*?\*\)|\{.*?\}|//[^\n]*",
    ".lisp .el .clj .cljs .scm .rkt .asm": r"#\|.*?\|#|;[^\n]*",
    ".erl .hrl": r"%[^\n]*",
    ".f90 .f95 .f03": r"![^\n]*",
    ".html .xml .vue .svelte": rf"<!--.*?-->|{_SLASHES}",
}
_BY_SUFFIX = {suffix: comment for suffixes, comment in _COMMENTS.items() for suffix in suffixes.split()}
# In these a lone apostrophe marks a symbol or a type, so it quotes one character at most.
_LONE_APOSTROPHE = (".hs", ".ml", ".mli", ".fs", ".fsx", ".lisp", ".el", ".clj", ".cljs", ".scm", ".rkt", ".adb")


def tokens(text: str, suffix: str) -> Iterator[tuple[bool, str]]:
    """Each token, and whether it is a string. An unknown suffix gets the commonest kinds of comment."""
    comment = _BY_SUFFIX.get(suffix, f"{_SLASHES}|{_HASH}")
    repeat = "" if suffix in _LONE_APOSTROPHE else "*"
    string = rf"""(?P<string>\"\"\".*?\"\"\"|"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\\n]){repeat}')"""
    for match in re.finditer(rf"{comment}|{string}|(?P<word>\w+(?:-\w+)*)", text, re.DOTALL | re.MULTILINE):
        if match["string"]:
            yield True, match["string"].strip("\"'")
        elif word := match["word"]:
            yield from ((False, part) for part in {word, *word.split("-")})
