"""What a single value must meet besides its type. Each constraint raises ValueError with the cause."""

import re
import shlex
from typing import Any

from likewise.core.patterns import compile_pattern
from likewise.core.text import to_text
from likewise.suite.formats.arguments import scalar

BASE64_PATH = re.compile(r"\{base64:([^}]*)\}")  # a key is text in every format
_LONGEST_NAME = 255
# For each kind of check: the keys that it needs, and those that it may have besides `kind` and `side`.
CHECK_KEYS = {
    "exit": ((), ("step", "value")),
    "stdout_regex": (("pattern",), ("step",)),
    "stderr_regex": (("pattern",), ("step",)),
    "status": (("value",), ("step",)),
    "response_regex": (("pattern",), ("step",)),
    "sql": (("sql", "value"), ("op", "database")),
}


def no_nul(text: str) -> None:
    if "\0" in text:
        raise ValueError("holds a NUL, which no argument, variable or path can")


def not_blank(text: str) -> None:
    if not text.strip():
        raise ValueError("should not be blank")


def one_line(text: str) -> None:
    if not text.isprintable() and re.search(r"[\x00-\x1f\x7f-\x9f]", text):
        raise ValueError("should be one line, without control characters")


def reason(text: str) -> None:
    if text.strip().lower() in ("", "true", "false", "yes", "no", "null", "~"):
        raise ValueError("should give the reason, in words")


def variable_name(name: str) -> None:
    if not name or "=" in name:
        raise ValueError("a variable's name cannot be empty or hold =")


def command_line(text: str) -> None:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise ValueError(f"cannot be split into words: {str(error).lower()}") from None
    command_words(words)
    for word in re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"])*\"""", "_", text).split():
        if word in ("|", "||", "&&", ";", "<", ">", ">>"):
            raise ValueError(f"is not run by a shell, so {word} would be an argument; quote it, or use sh -c '…'")


def command_words(words: list[str]) -> None:
    if not words or not words[0]:
        raise ValueError("names no program")


def inside_sandbox(path: str) -> None:
    names = path.split("/")
    if path.startswith("/") or ".." in names:
        raise ValueError("would leave the sandbox; write a relative path without ..")
    if any(len(name.encode(errors="replace")) > _LONGEST_NAME for name in names):
        raise ValueError(f"holds a name of more than {_LONGEST_NAME} bytes")


def octal_mode(text: str) -> None:
    if not re.fullmatch(r"(0o?)?[0-7]{3,4}", text):
        raise ValueError('should be octal digits, such as "755"')


def decode_base64(text: str) -> bytes:
    from base64 import b64decode

    try:
        return b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise ValueError("is not valid base64") from None


def decode_word(text: str) -> str:
    """The argument or path that this base64 spells."""
    word = to_text(decode_base64(text))
    no_nul(word)
    return word


def fixture_path(name: str) -> str:
    """The path that a key of `files` stands for."""
    spelt = BASE64_PATH.fullmatch(name)
    path = decode_word(spelt[1]) if spelt else name
    if spelt and not path:
        raise ValueError("should not be empty")
    inside_sandbox(path)
    return path


def stub_name(name: str) -> None:
    if "/" in name or name in (".", ".."):
        raise ValueError("should be a command's name, without a folder; a command that is run by its path has no stub")
    if name == "subject":
        raise ValueError("is the name by which a shell step runs the side")
    inside_sandbox(name)


def exit_status(status: int) -> None:
    if status > 255:
        raise ValueError("should be at most 255")


def file_options(file: dict[str, Any]) -> None:
    if "link" in file and "mode" in file:
        raise ValueError("a link has no mode")


def pattern(text: str) -> None:
    if not text:
        raise ValueError("should not be empty")
    try:
        compile_pattern(text)
    except ValueError as error:
        raise ValueError(f"does not compile: {error}") from None


def replacement(rule: dict[str, Any]) -> None:
    """Try the template on a stand-in that has the pattern's groups and always matches."""
    import regex

    compiled = compile_pattern(rule["pattern"])
    names = {number: name for name, number in compiled.groupindex.items()}
    groups = "".join(f"(?P<{names[at]}>)" if at in names else "()" for at in range(1, compiled.groups + 1))
    try:
        next(regex.finditer(groups, "")).expand(rule.get("replace", ""))
    except (regex.error, IndexError, ValueError) as error:
        raise ValueError(f"replace does not fit the pattern: {error} (a backslash itself is \\\\)") from None


def json_path(text: str) -> None:
    import jsonpath

    try:
        jsonpath.compile(text)
    except (jsonpath.JSONPathError, re.error, RecursionError, OverflowError, ValueError) as error:
        raise ValueError(f"is not a JSONPath: {str(error).splitlines()[0]}") from None


def http_token(text: str) -> None:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", text, re.ASCII):
        raise ValueError("should be a name of ASCII letters, digits and -, with no space or colon")


def header_value(text: str) -> None:
    if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", text):
        raise ValueError("should be one line, without control characters")


def request_target(text: str) -> None:
    if not text.startswith(("/", "{")) and text != "*":
        raise ValueError("should have a target that starts with /, since requests go only to the side's own server")
    if not re.fullmatch("[!-~]+", text):
        raise ValueError("has a target that is sent as typed, so must be ASCII; write a space as %20, and é as %C3%A9")


def request_line(text: str) -> None:
    words = text.split(None, 1)
    if not (words[1:] and re.fullmatch("[A-Za-z_-]+", words[0])):
        raise ValueError("should be a method and a target, such as GET /notes")
    request_target(words[1].rstrip())


def http_status(status: int) -> None:
    if not 200 <= status <= 599:
        raise ValueError("should be from 200 to 599")


def http_stub_name(text: str) -> None:
    if not re.fullmatch(r"[\w-]+", text, re.ASCII):
        raise ValueError("should be a name of letters, digits, - and _")


def one_body(reply: dict[str, Any]) -> None:
    if "json" in reply and "body" in reply:
        raise ValueError("has only one of body and json")


def separator(text: str) -> None:
    if len(text) != 1 or text in '"\r\n\0':
        raise ValueError('should be one character other than a quote or a line break; a tab is "\\t", in double quotes')


def check_keys(check: dict[str, Any]) -> None:
    kind = check["kind"]
    needed, optional = CHECK_KEYS[kind]
    if missing := [key for key in needed if key not in check]:
        raise ValueError(f"a check of kind {kind} needs {' and '.join(missing)}")
    if extra := sorted(check.keys() - {"kind", "side", *needed, *optional}):
        raise ValueError(f"a check of kind {kind} takes no {' or '.join(extra)}")
    value = scalar(check.get("value", 0))
    if kind in ("exit", "status") and not isinstance(value, int):
        raise ValueError("value should be a whole number, without quotes")
    if value is None and check.get("op", "==") not in ("==", "!="):
        raise ValueError("null can only be compared with == or !=")
