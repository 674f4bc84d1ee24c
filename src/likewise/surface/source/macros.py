"""C and C++ without the macros that most often derail a parser. Every line keeps its number."""

import re

_MACRO = r"(?:_*[A-Z][A-Z0-9]*_\w*|__[A-Z]+\b)"
_ARGUMENTS = r"(?:[ \t]*\((?:[^(){};]|\([^(){};]*\))*\))?"
_DECORATIONS = [
    re.compile(pattern % {"macro": _MACRO + r"\b" + _ARGUMENTS, "arguments": _ARGUMENTS}, re.MULTILINE)
    for pattern in (
        r"^([ \t]*)(%(macro)s)(?=[ \t]*(?://.*|/\*.*)?$)(?!\s*\{)",
        r"\b(namespace[ \t]+\w+[ \t]+)(%(macro)s)",
        r"\b((?:class|struct)[ \t]+)([A-Z_][A-Z0-9_]+)(?=[ \t]+\w+\s*(?:final\s*)?[:{])",
        r"(\)\s*(?:const\s+)?)((?:(?:%(macro)s|__\w+\b%(arguments)s)\s*){1,6})(?=[{;:])",
        r"^([ \t]*(?:(?:static|inline|extern)[ \t]+)*)(%(macro)s)(?=[ \t]+\w+[\s*&]+\w)",
    )
]
_WRAPPED_HEAD = re.compile(r"^[A-Z_]+ ?\((\w+ ?\([^(){};]*\))\)(?=\s*\{)", re.MULTILINE)
_CONDITIONAL = re.compile(r"[ \t]*#[ \t]*(if|el|endif)")


def without_decorations(source: str) -> str:
    """Drops the likes of `BEGIN_DECLS`, `class API_EXPORT A`, `f() NO_THROW` and `WRAP (f (void))`."""
    for pattern in _DECORATIONS:
        source = pattern.sub(lambda match: match[1] + "\n" * match[2].count("\n"), source)
    return _WRAPPED_HEAD.sub(r"\1", source)


def without_conditionals(source: str) -> str:
    """Drops `#if` lines, and each `#else` branch that opens or closes a brace that the first branch did too."""
    lines = source.split("\n")
    branches: list[int | None] = []
    continued = False
    for at, line in enumerate(lines):
        match = _CONDITIONAL.match(line)
        if match or continued:
            lines[at] = line[line.rfind("/*") :] if line.rfind("/*") > line.rfind("*/") else ""
            continued = line.endswith("\\")
        if not match:
            continue
        if match[1] != "if" and branches and (start := branches.pop()) is not None:
            branch = "".join(lines[start:at])
            if branch.count("{") != branch.count("}"):
                lines[start:at] = [""] * (at - start)
        if match[1] != "endif":
            branches.append(None if match[1] == "if" else at)
    return "\n".join(lines)
