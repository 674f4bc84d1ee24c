"""From text to a parse tree, or to the first syntax error in users' words."""

from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from likewise.core.errors import did_you_mean
from likewise.core.text import visible
from likewise.rules.language.syntax import COMPARISONS

_GRAMMAR = r"""
    ruleset: rule*
    rule: [NAME] "rule" name "{" "guards" "{" guards "}" ["effects" "{" effects "}"] "}"
    !name: NAME | "admit" | "reject" | "guards" | "effects"
    guards: guard*
    guard: (expression | ELSE) "->" ("admit" | "reject" STRING)
    effects: call*

    ?expression: conjunction (OR conjunction)*
    ?conjunction: negation (AND negation)*
    ?negation: comparison | NOT negation -> unary
    ?comparison: sum (COMPARE sum)?
    ?sum: product ((PLUS | MINUS) product)*
    ?product: signed (TIMES signed)*
    ?signed: atom | MINUS signed -> unary
    ?atom: NUMBER | STRING | TRUE | FALSE | VARIABLE | NAME | call | "(" expression ")"
    call: NAME "(" (expression ("," expression)*)? ")"

    ELSE: "else"
    OR: "or"
    AND: "and"
    NOT: "not"
    TRUE: "true"
    FALSE: "false"
    _ARROW: "->"
    COMPARE: /[=!]=|[<>]=?/
    PLUS: "+"
    MINUS: "-"
    TIMES: /[*\/%]/
    STRING: /"(?:[^"\\\n]|\\.)*"/
    NAME: /[A-Za-z_][A-Za-z0-9_]*/

    // Wider than the language, so that `1.5` and `event.type` each get a message of their own.
    NUMBER: /[0-9][\w.]*/
    VARIABLE.2: /(?:\$|[A-Za-z_][A-Za-z0-9_]*\.)[\w.]*/

    %ignore /[ \t\f\n]+|#[^\n]*/
"""

_KEYWORDS = ("rule", "guards", "effects", "admit", "reject", "else", "and", "or")
_PUNCTUATION = {"_ARROW": "->", "LBRACE": "{", "LPAR": "(", "COMMA": ",", "RPAR": ")", "RBRACE": "}"}
_HINTS = {
    '"': "a string must end on the line where it starts",
    "'": "strings take double quotes",
    "“": "strings take straight double quotes",
    "=": "write == to compare, and -> before admit or reject",
    "&": "write and",
    "|": "write or",
    "!": "write not",
    ";": "guards and effects need no separator",
}


class Unparsable(Exception):
    """A syntax error: its line, its column and a message."""


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", start=["ruleset", "expression"])


def parse_tree(text: str, start: str) -> Any:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    try:
        return _parser().parse(text, start)
    except UnexpectedCharacters as error:
        hint = f": {_HINTS[error.char]}" if error.char in _HINTS else ""
        raise Unparsable(error.line, error.column, f"unexpected character {quoted(error.char)}{hint}") from None
    except UnexpectedToken as error:
        token, accepted = error.token, error.accepts
        if token.type == "$END":
            message = f"expected {_expected(accepted)}, but the text ends"
            raise Unparsable(token.end_line or 1, token.end_column or 1, message) from None
        raise Unparsable(token.line, token.column, _misplaced(token, accepted)) from None


def quoted(text: str) -> str:
    return f"`{visible(text[:40])}{'...' if text[40:] else ''}`"


def _misplaced(token: Token, accepted: set[str]) -> str:
    if token in COMPARISONS and "AND" in accepted:
        return "comparisons do not chain: join them with and"
    if accepted == {"RULE"}:  # the word before was read as a category, and may be the misspelt one
        return f"expected `rule`, found {quoted(token)}: a rule starts with `rule NAME` or `CATEGORY rule NAME`"
    keywords = [word for word in _KEYWORDS if word.upper() in accepted]
    hint = did_you_mean(token.lower(), keywords) if token.type == "NAME" else ""
    return f"expected {_expected(accepted)}, found {quoted(token)}{hint}"


def _expected(accepted: set[str]) -> str:
    if {"NAME", "ADMIT"} <= accepted:
        return "the rule's name"
    if {"NAME", "RULE"} <= accepted:
        return "a rule"
    choices = []
    if "NUMBER" in accepted:
        choices.append("a condition" if "ELSE" in accepted else "a value")
    elif "NAME" in accepted:
        choices.append("an effect")
    elif "STRING" in accepted:
        choices.append("a reason in double quotes")
    elif "OR" in accepted:
        choices.append("an operator")
        accepted = accepted - {"AND", "OR", "LPAR"}
    choices += [f"`{word}`" for word in _KEYWORDS if word.upper() in accepted]
    if "NUMBER" in accepted:
        accepted = accepted - {"LPAR"}
    choices += [f"`{mark}`" for name, mark in _PUNCTUATION.items() if name in accepted]
    return " or ".join(choices)
