"""What a program is given beside its flags: text that breaks ports, files, operands and a suite's own cases."""

import os
import random
import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from likewise.core.case import Case, Fixture
from likewise.core.content import Content, content_of_file
from likewise.core.errors import LikewiseError
from likewise.explore.flags.values import VALUE_FILE, VALUE_FOLDER, Use, names_a_file, values_for
from likewise.explore.mutation.cases import with_step
from likewise.table import is_command_line

_PLAIN = b"pear 10 b,x:1\nApple 9 a,z:3\napple 9 c,y:2\n\nfig\t-2\tB\nfig\t-2\tB\n banana  100 a\n"
_SORTED = b"a\na\nb\nc\n"
_TEXTS = (
    _PLAIN,
    b"",
    _SORTED,
    b"10\n9\n-3\n+4\n1e3\n0x1F\n1.5\n.5\n-0\n0\n007\n1,000\n 2\n2K\n1M\ninf\nnan\nx\n99999999999999999999\n",
    b"b\na",
    "é z\nÉ\nz\u00a0y\n日本語 x\ne\u0301\nß\u2003a\n😀\n".encode(),
    b"b\nB\na\nA\nA\na\nab\nAb\n_a\n",
    b"1.10\n1.9\n1.2.3\nv2\nv10\n1.0~rc1\n1.0\n1.0a\n1.01\na-1.tar.gz\n.a\n",
    b"b 2\r\na 1\r\n\r\na 1\n",
    b"b\xff\xfe c\na\x80\n\xc3\n",
    b"b\0x\na\0y\0\n\0",
    b"c 1 x\na 1 z\nb 01 y\nb 2 y\na 10 x\nc 2\n",
    b'c\t3\tx\na\t\tz\n\tb\nplain\nb,2,"y,z"\n,,\na:1:\n',
    b'{"b": 1.0, "a": [1e3, "\\u00e9", null], "c": {}}\n"x"\n[3, 1]\n100000000000000000001\n',
    b"".join(b"%d\n" % number for number in range(1, 26)),
    b"\n\n \n\t\n\n\na  b \n",
    b"a\x01b \x7f\n\x1b[1mc\x08\x0c d\x0be\n\x01\n",
    b"Mar\njan\nDEC\n feb\nx\n2001-02-03\n",
    b"\xef\xbb\xbfb\na\n",
    b"x" * 9000 + b" y\nshort\n",
    b"null\n",
    b"\n",
)
_NAMED = {
    VALUE_FILE: Fixture(f"cwd/{VALUE_FILE}", content=_SORTED),
    VALUE_FOLDER: Fixture(f"cwd/{VALUE_FOLDER}", "dir", mode=0o755),
}
_GUESSES = 14
_FILE_SHAPES = 8
_MOST_FROM_SUITE = 60
_OPERAND = re.compile(r"<[^<>]+>|[A-Za-z][\w-]*|[\[\]]")
_OPTIONS = re.compile(r"\[-[^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*\]|(?<![\w>])--?\w\S*|\{[^{}]*\}")


class Input(NamedTuple):
    """A case without the flags under test. They go into its step `step`, after the subcommand `path`.

    Where the case has its own flags after `operands` other words, as some programs need, they go there.
    """

    case: Case
    path: tuple[str, ...] = ()
    step: int = 0
    operands: int = 0
    is_ordinary: bool = False  # it has a sample or plain text, and so is a good seed for mutants

    def with_flags(self, uses: Sequence[Use]) -> Case:
        step, at = self.case.steps[self.step], len(self.path) + self.operands
        argv = (*step.argv[:at], *(word for use in uses for word in use.words), *step.argv[at:])
        there = {fixture.path for each in self.case.steps for fixture in each.fixtures}
        needed = [
            own for name, own in _NAMED.items() if own.path not in there and any(word.endswith(name) for word in argv)
        ]
        return with_step(self.case, self.step, argv=argv, fixtures=(*step.fixtures, *needed))


def built_in_inputs(
    blank: Case, path: tuple[str, ...], usage: str, operands: Sequence[str], samples: Mapping[str, Content]
) -> list[Input]:
    """The inputs for a subcommand, the most ordinary first. `blank` has the settings that every case gets."""
    plain = [b"", _PLAIN, _SORTED, *samples.values(), *(fixture.content for fixture in blank.steps[0].fixtures)]

    def made(words: Sequence[str], stdin: Content = b"", *fixtures: Fixture) -> Input:
        fixtures = (*blank.steps[0].fixtures, *fixtures)
        is_ordinary = all(each in plain for each in (stdin, *(fixture.content for fixture in fixtures)))
        case = with_step(blank, 0, argv=(*path, *words), stdin=stdin, fixtures=fixtures)
        return Input(case, path, is_ordinary=is_ordinary and bool(stdin or fixtures or words))

    def file(name: str, content: Content) -> Fixture:
        return Fixture(f"cwd/{name}", content=content)

    forms = [_operand_names(line, path) for line in usage.splitlines()]
    guesses = [tuple(operands)] if operands else _guessed_operands(forms)
    lead, texts = guesses[0], (*samples.values(), *_TEXTS)
    on_stdin = [made(lead, text) for text in texts]
    guessed = [made(guess, texts[0]) for guess in guesses[1:]]
    one, other, folder = file("a.txt", _PLAIN), file("b.txt", _SORTED), Fixture("cwd/dir", "dir", mode=0o755)
    as_files = [
        *(made([*lead, re.sub("^-", "./-", name)], b"", file(name, text)) for name, text in samples.items()),
        made([*lead, "a.txt"], b"", one),
        made([*lead, "a.txt", "b.txt"], b"", one, other),
        made([*lead, "missing"]),
        made([*lead, "b.txt", "b.txt"], b"", other),
        made([*lead, "dir"], b"", folder, file("dir/a.txt", _PLAIN)),
        made([*lead, "a.txt", "missing"], b"", one),
        made([*lead, "-", "b.txt"], b"b\na", other),
        made([*lead, "a b.txt", "b.txt"], b"", file("a b.txt", b"b\na"), other),
        *(made([*lead, "a.txt"], b"", file("a.txt", text)) for text in _TEXTS[1:]),
    ]
    names = [name for form in forms for name, _ in form]
    if names and not any(map(names_a_file, names)):
        as_files = as_files[: len(samples) + 1]
    early = len(samples) + _FILE_SHAPES  # the same texts again, as files, can wait
    return _taking_turns(on_stdin, guessed, as_files[:early]) + as_files[early:]


def samples_of(files: Sequence[str]) -> dict[str, Content]:
    """The content of each file, by the name that it gets in the sandbox."""
    samples: dict[str, Content] = {}
    for file in files:
        name = os.path.basename(file)
        try:
            samples[f"{len(samples)}-{name}" if name in samples else name] = content_of_file(file)
        except OSError as error:
            raise LikewiseError(f"--sample {file}: cannot be read: {error.strerror}") from None
    return samples


def suite_inputs(cases: Sequence[Case], paths: Sequence[tuple[str, ...]], chance: random.Random) -> list[Input]:
    """Each case as it is, and with other text on stdin."""
    inputs = []
    for case in chance.sample(cases, min(len(cases), _MOST_FROM_SUITE)):
        direct = [at for at, step in enumerate(case.steps) if is_command_line(step) and not (step.by or step.keys)]
        for at in direct[-1:]:
            step = case.steps[at]
            path = max((path for path in paths if step.argv[: len(path)] == path), key=len)
            flags = (place for place, word in enumerate(step.argv[len(path) :]) if re.match("--?[A-Za-z]", word))
            inputs.append(Input(case, path, step=at, operands=next(flags, 0)))
            texts = chance.sample(_TEXTS, 4 if step.stdin else 1)
            inputs += [Input(with_step(case, at, stdin=text), path, step=at) for text in texts]
    return inputs


def _taking_turns(*lists: list[Input]) -> list[Input]:
    return [each[at] for at in range(max(map(len, lists))) for each in lists if at < len(each)]


def _operand_names(line: str, path: tuple[str, ...]) -> list[tuple[str, bool]]:
    """Each operand of a usage line, and whether it is required."""
    names, depth = [], 0
    for word in _OPERAND.findall(_OPTIONS.sub("", line.strip().partition(" ")[2])):
        depth += (word == "[") - (word == "]")
        if word not in ("[", "]", *path) and not re.search("option|flag|command|^opts$", word, re.IGNORECASE):
            names.append((word, not depth))
    return names


def _guessed_operands(forms: list[list[tuple[str, bool]]]) -> list[tuple[str, ...]]:
    """Guesses at the operands that are not files. The first has only what the first form requires."""
    guesses = []
    for turn, form, only_required in product(range(_GUESSES), forms[:4], (True, False)):
        names = [name for name, required in form if (required or not only_required) and not names_a_file(name)]
        choices = enumerate(map(values_for, names))
        guesses.append(tuple(values[(turn + at * (turn + 2)) % len(values)] for at, values in choices))
    return list(dict.fromkeys(guesses)) or [()]
