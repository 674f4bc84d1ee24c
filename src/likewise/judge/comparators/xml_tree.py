"""The `xml` comparator. It writes a document with one tag or piece of text a line, and expands no entity."""

import re
from collections import Counter
from json.encoder import encode_basestring as _quote
from xml.parsers import expat

from likewise.core.content import Content
from likewise.core.text import visible
from likewise.judge.comparators.compared import Compared, Ignores, Options, parse_sides, unparsed
from likewise.judge.comparators.json_text import MAX_DEPTH

_MOST_INDENTED = 20  # closing tags tell the rest, and the text stays in proportion to the input
_OWN_ENTITY = re.compile(rb"&(?!(?:lt|gt|amp|quot|apos);)[^\s#&;<>]+;")
_PLACEHOLDER = re.compile(rb"<(sandbox|root|[A-Z][A-Z_]*(?::[^\s<>]{1,12})?)>(?=(/?))")


def compare(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    sides, causes = parse_sides(ref, port, lambda data: _parse(data, options.get("ignore_indentation", False)))
    if causes:
        return unparsed(ref, port, causes)
    old, new = ("".join(lines).encode() for lines in (sides[0], sides[-1]))
    return Compared(old, new, "" if old == new else f"first differs in {visible(_first_place(*sides))}")


def _parse(data: bytes, ignore_indentation: bool) -> list[str]:
    try:
        return _Writer(ignore_indentation).lines_of(data)
    except ValueError:
        if (shielded := _shielded(data)) == data:
            raise
    return _Writer(ignore_indentation).lines_of(shielded)


def _shielded(data: bytes) -> bytes:
    """The document with what stands for a path or a masked text, such as `<sandbox>`, made into text.

    Its brackets become characters that Unicode keeps for internal use, so it does not equal `&lt;sandbox&gt;`.
    """
    closed = set(re.findall(rb"</([^\s<>]+)", data))

    def shield(match: re.Match[bytes]) -> bytes:
        return match[0] if match[1] in closed and not match[2] else b"&#xFDD0;" + match[1] + b"&#xFDD1;"

    return _PLACEHOLDER.sub(shield, data)


class _Element:
    """An open element. `indentation` has the places of the lines that are nothing else."""

    def __init__(self, keeps_space: bool) -> None:
        self.keeps_space = keeps_space
        self.has_text = self.has_children = False
        self.indentation: list[int] = []


class _Writer:
    """Writes the lines of one document as the parser reads it."""

    def __init__(self, ignore_indentation: bool) -> None:
        self._ignore_indentation = ignore_indentation
        self._lines: list[str] = []
        self._text: list[str] = []
        self._open = [_Element(keeps_space=False)]
        self._has_doctype = False

    def lines_of(self, data: bytes) -> list[str]:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.XmlDeclHandler, parser.StartDoctypeDeclHandler = self._declaration, self._doctype
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        parser.CommentHandler = lambda text: self._markup(f"<!-- {_quote(text)} -->")
        parser.ProcessingInstructionHandler = lambda target, text: self._markup(f"<?{target} {_quote(text)}?>")
        try:
            parser.Parse(data, True)
        except (expat.ExpatError, LookupError) as error:
            raise ValueError(str(error) if data else "empty") from None
        if self._has_doctype and _OWN_ENTITY.search(data.replace(b"\0", b"")):  # the parser drops it in silence
            raise ValueError("it uses an entity from its DTD")
        return list(filter(None, self._lines))

    def _declaration(self, version: str, encoding: str | None, standalone: int) -> None:
        if version != "1.0" or standalone == 1:
            self._markup(f"<?xml version={_quote(version)} standalone={'yes' if standalone == 1 else 'no'}?>")

    def _doctype(self, name: str, system: str | None, public: str | None, has_subset: bool) -> None:
        if has_subset:
            raise ValueError("its DOCTYPE has definitions of its own")
        self._has_doctype = True
        ids = "".join(
            f" {word} {_quote(id)}" for word, id in (("PUBLIC", public), ("SYSTEM", system)) if id is not None
        )
        self._markup(f"<!DOCTYPE {name}{ids}>")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._open) > MAX_DEPTH:
            raise ValueError(f"nested more than {MAX_DEPTH} deep")
        self._markup(f"<{name}{''.join(f' {key}={_quote(attributes[key])}' for key in sorted(attributes))}>")
        parent = self._open[-1]
        self._open.append(_Element(parent.keeps_space or attributes.get("xml:space") == "preserve"))

    def _end(self, name: str) -> None:
        self._end_text()
        element = self._open.pop()
        if self._ignore_indentation and element.has_children and not (element.has_text or element.keeps_space):
            for at in element.indentation:
                self._lines[at] = ""
        self._write(f"</{name}>")

    def _markup(self, line: str) -> None:
        self._end_text()
        self._open[-1].has_children = True
        self._write(line)

    def _end_text(self) -> None:
        if text := "".join(self._text):
            self._text.clear()
            if "\n" in text and not text.strip(" \t\n"):
                self._open[-1].indentation.append(len(self._lines))
            else:
                self._open[-1].has_text = True
            self._write(_quote(text))

    def _write(self, line: str) -> None:
        shown = line.replace("\ufdd0", '"<').replace("\ufdd1", '>"')  # a placeholder stands outside the quotes
        self._lines.append("  " * min(len(self._open) - 1, _MOST_INDENTED) + shown + "\n")


def _first_place(ref: list[str], port: list[str]) -> str:
    """The XPath of the element in which two documents first differ."""
    path: list[str] = []
    siblings = [Counter[str]()]
    for old, new in zip(ref, port, strict=False):
        tag, other = (re.match(r" *<(/?[^\s!?>][^\s>]*)", line) for line in (old, new))
        if tag and other and tag[1] == other[1]:
            if tag[1].startswith("/"):
                del path[-1], siblings[-1]
            else:
                siblings[-1][tag[1]] += 1
                count = siblings[-1][tag[1]]
                path.append(tag[1] if count == 1 else f"{tag[1]}[{count}]")
                siblings.append(Counter())
        if old != new:
            break
    return "/" + "/".join(path)
