"""C and C++ without the macros that most often derail a parser. Every line keeps its number."""

import re

_MACRO = rb"(?:_*[A-Z][A-Z0-9]*_\w*|__[A-Z]+\b)"
_ARGUMENTS = rb"(?:[ \t]*\((?:[^(){};]|\([^(){};]*\))*\))?"
_DECORATIONS = [
    re.compile(pattern % {b"macro": _MACRO + rb"\b" + _ARGUMENTS, b"arguments": _ARGUMENTS}, re.MULTILINE)
    for pattern in (
        rb"^([ \t]*)(%(macro)b)(?=[ \t]*(?://.*|/\*.*)?$)(?!\s*\{)",
        rb"\b(namespace[ \t]+\w+[ \t]+)(%(macro)b)",
        rb"\b((?:class|struct)[ \t]+)([A-Z_][A-Z0-9_]+)(?=[ \t]+\w+\s*(?:final\s*)?[:{])",
        rb"(\)\s*(?:const\s+)?)((?:(?:%(macro)b|__\w+\b%(arguments)b)\s*){1,6})(?=[{;:])",
        rb"^([ \t]*(?:(?:static|inline|extern)[ \t]+)*)(%(macro)b)(?=[ \t]+\w+[\s*&]+\w)",
    )
]
_WRAPPED_HEAD = re.compile(rb"^[A-Z_]+ ?\((\w+ ?\([^(){};]*\))\)(?=\s*\{)", re.MULTILINE)
_CONDITIONAL = re.compile(rb"[ \t]*#[ \t]*(if|el|endif)")


def without_decorations(source: bytes) -> bytes:
    """Drops the likes of `BEGIN_DECLS`, `class API_EXPORT A`, `f() NO_THROW` and `WRAP (f (void))`."""
    for pattern in _DECORATIONS:
        source = pattern.sub(lambda match: match[1] + b"\n" * match[2].count(b"\n"), source)
    return _WRAPPED_HEAD.sub(rb"\1", source)


def without_conditionals(source: bytes) -> bytes:
    """Drops `#if` lines, and each `#else` branch that opens or closes a brace that the first branch did too."""
    lines = source.split(b"\n")
    branches: list[int | None] = []
    continued = False
    for at, line in enumerate(lines):
        match = _CONDITIONAL.match(line)
        if match or continued:
            lines[at] = line[line.rfind(b"/*") :] if line.rfind(b"/*") > line.rfind(b"*/") else b""
            continued = line.endswith(b"\\")
        if not match:
            continue
        if match[1] != b"if" and branches and (start := branches.pop()) is not None:
            branch = b"".join(lines[start:at])
            if branch.count(b"{") != branch.count(b"}"):
                lines[start:at] = [b""] * (at - start)
        if match[1] != b"endif":
            branches.append(None if match[1] == b"if" else at)
    return b"\n".join(lines)
