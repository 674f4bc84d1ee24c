"""Mutating a command: its arguments, or those that a script gives `subject`. The rest of a script stays as written."""

import re
import shlex
from collections.abc import Iterator, Sequence

from likewise.core.case import Fixture, Step
from likewise.explore.mutation.features import features_of_data, features_of_text
from likewise.explore.mutation.mutator import Mutator
from likewise.explore.mutation.supply import Supply
from likewise.explore.mutation.text import awkward_texts, mutated_script, mutated_text, smaller_texts

_FLAG = re.compile(r"--[\w-]+=?|-[A-Za-z]")
_LITERAL_WORD = r"""(?:'[^']*'|"[^"$`\\]*"|[\w@%+=:,./-])++(?=[\s;|&)]|$)"""
_SUBJECT = re.compile(rf"(?<![\w/.-])subject(?![\w.-])((?:[ \t]+{_LITERAL_WORD})*)")
_SCRIPT = re.compile(r"[/{(;|].*[/})]")
_INPUT_FILE = "stdin.txt"
_CLOSED_PIPE = "mkfifo pipe && exec 3<>pipe 4>pipe 3<&- && rm pipe && {} >&4"


class CommandMutator(Mutator):
    kind = "command"

    def texts(self, step: Step) -> list[str]:
        return _arguments(step)

    def mutated(self, step: Step, supply: Supply) -> Step:
        chance, words = supply.chance, _arguments(step)
        theirs = _arguments(chance.choice(supply.others or [step]))
        names = _file_names(step)
        luck, gap = chance.random(), chance.randint(0, len(words))
        if luck < 0.04 or not words:
            words.insert(gap, chance.choice([supply.words.pick(chance), *theirs]))
        elif luck < 0.08:
            words[gap:] = theirs[chance.randint(0, len(theirs)) :]
        elif luck < 0.1:
            del words[chance.randrange(len(words))]
        else:
            # A long word has more to change, and a flag or a file's name is mostly spoilt by it.
            weights = [0.2 if word in names or _FLAG.fullmatch(word) else 2 + min(len(word), 30) for word in words]
            (at,) = chance.choices(range(len(words)), weights)
            flag, value = _flag_and_value(words[at])
            others = [word for word in theirs if not _FLAG.match(word) and word not in names]
            is_script = _SCRIPT.search(value) and chance.random() < 0.4
            words[at] = flag + (mutated_script(value, supply) if is_script else mutated_text(value, supply, others))
        return _with_arguments(step, [word.replace("\0", "") for word in words])

    def awkward(self, step: Step) -> Iterator[Step]:
        words = _arguments(step)
        for at, word in enumerate(words):
            flag, value = _flag_and_value(word)
            for text in awkward_texts(value) if value and word not in _file_names(step) else ():
                yield _with_arguments(step, [*words[:at], flag + text, *words[at + 1 :]])

    def shown(self, step: Step) -> str:
        return step.shell or shlex.join(step.argv)

    def features(self, step: Step) -> set[str]:
        features, names = set[str](), _file_names(step)
        for flag, value in map(_flag_and_value, _arguments(step)):
            features |= {flag.rstrip("=")} if flag else set()
            if value not in names and (value or not flag):
                features |= features_of_text(value) | features_of_data(value)
        return features

    def smaller(self, step: Step) -> Iterator[Step]:
        words, names = _arguments(step), _file_names(step)
        for at, word in enumerate(words):
            yield _with_arguments(step, words[:at] + words[at + 1 :])
            flag, value = _flag_and_value(word)
            if flag and value:
                yield _with_arguments(step, [*words[:at], value, *words[at + 1 :]])
            for smaller in () if word in names else smaller_texts(value):
                yield _with_arguments(step, [*words[:at], flag + smaller, *words[at + 1 :]])

    def situations(self, step: Step) -> Iterator[tuple[str, Step]]:
        if step.shell is not None or step.keys is not None or step.mode != "pipe":
            return
        line, script = shlex.join(["subject", *step.argv]), step._replace(argv=())
        yield "with stdout full", script._replace(shell=f"{line} >/dev/full")
        yield "with stdout a closed pipe", script._replace(shell=_CLOSED_PIPE.format(line))
        yield "with stdin closed", script._replace(shell=f"{line} <&-", stdin=b"")
        files = tuple(sorted((*step.fixtures, Fixture(f"cwd/{_INPUT_FILE}", content=step.stdin)), key=lambda f: f.path))
        yield "with stdin a file", script._replace(shell=f"{line} <{_INPUT_FILE}", stdin=b"", fixtures=files)
        terminal = script._replace(mode="pty")
        yield (
            "with stdout a terminal",
            terminal._replace(shell=f"{line} <{_INPUT_FILE} 2>/dev/null", stdin=b"", fixtures=files),
        )
        # The echo of what is typed has no fixed order with the output, so only the output is compared, in a file.
        unseen = step.compare | {"stdout": None}
        yield "with stdin a terminal", terminal._replace(shell=f"{line} >stdout.txt 2>/dev/null", compare=unseen)


def _file_names(step: Step) -> set[str]:
    return {fixture.path.removeprefix("cwd/") for fixture in step.fixtures}


def _flag_and_value(word: str) -> tuple[str, str]:
    """A word as its flag and the value attached to that. One such as `-name` is all flag."""
    if re.fullmatch(r"-[A-Za-z]{3,}", word):
        return word, ""
    flag = _FLAG.match(word)
    return (flag[0], word[flag.end() :]) if flag else ("", word)


def _arguments(step: Step) -> list[str]:
    if step.shell is None:
        return list(step.argv)
    call = _last_call(step.shell)
    return shlex.split(call[1]) if call else []


def _with_arguments(step: Step, words: Sequence[str]) -> Step:
    if step.shell is None:
        return step._replace(argv=tuple(words))
    if not (call := _last_call(step.shell)):
        return step
    quoted = "".join(f" {shlex.quote(word)}" for word in words)
    return step._replace(shell=step.shell[: call.start(1)] + quoted + step.shell[call.end(1) :])


def _last_call(script: str) -> re.Match[str] | None:
    """The last `subject` that is outside quotes, where quoting a word keeps the shell from running it."""
    for call in reversed(list(_SUBJECT.finditer(script))):
        before = re.sub(r"""\\.|'[^']*'|"[^"]*\"""", "", script[: call.start()])
        if not re.search("['\"`#]|<<", before):
            return call
    return None
