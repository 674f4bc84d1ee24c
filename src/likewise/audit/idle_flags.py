"""Claims of flags that make no difference to the reference."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any

from likewise.audit.baseline import Baseline, agree, claims_of
from likewise.audit.findings import Remark
from likewise.core.case import Case, Step
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.run.plan import Plan
from likewise.table import TABLES

_SHELL_WORD = r"""(?:[^\s'"\\;&|<>()`]|\\.|'[^']*'|"(?:[^"\\]|\\.)*"|(?<=\$)\([^()]*\))+"""
_GAP = r"(?:[ \t]|\\\n)+"
_REDIRECTION = rf"\d?[<>]+&?[ \t]*{_SHELL_WORD}"
_ARGUMENT = re.compile(f"{_GAP}({_REDIRECTION}|{_SHELL_WORD})")
_INVOCATION = re.compile(rf"(?<![\w./-])subject((?:{_GAP}(?:{_REDIRECTION}|{_SHELL_WORD}))+)")


def idle_flags(plan: Plan, workspace: Workspace, case: Case, baseline: Baseline) -> Iterator[Remark]:
    written = [" ".join(TABLES.kind_of(step).words(step)) for step in case.steps]
    for name in dict.fromkeys(name for _, name, facet in claims_of(case, "flag") if facet != "parse"):
        path, dash, rest = f"/{name}".partition("/-")
        flag, commands = (f"-{rest}", path.replace("/", " ").split()) if dash else (name, [])
        if not any(set(commands) <= set(re.findall(r"[\w.:-]+", text)) for text in written):
            commands = []  # an alias, or part of the side's command
        # Nothing says whether the flag takes a value, so it is left out in both ways.
        variants = [tuple(_step_without(step, flag, commands, value) for step in case.steps) for value in (True, False)]
        variants = [steps for at, steps in enumerate(variants) if steps != case.steps and steps not in variants[:at]]
        if not variants:
            yield _never_removed(plan, case, name, flag)
        for steps in [] if case.sampled else variants:
            seen = observe(workspace, plan.setup, plan.ref, baseline.hurried(case._replace(steps=steps)))
            if agree(case, baseline.seen, seen):
                advice = f"give it input that shows the flag's effect, or claim flag:{name}#parse"
                yield Remark("idle-flag", f"the reference does the same without {flag}; {advice}")
                break


def _never_removed(plan: Plan, case: Case, name: str, flag: str) -> Remark:
    elsewhere = list(plan.ref.side.command)
    for step in case.steps:
        inputs = (step.stdin, *(fixture.content for fixture in step.fixtures))
        elsewhere += [data.decode(errors="replace") for data in inputs if isinstance(data, bytes)]
        elsewhere += [*filter(None, step.env.values()), *TABLES.kind_of(step).words(step._replace(argv=(), shell=None))]
        if step.shell and re.search(r"[$`]|\bxargs\b", step.shell):  # the script may pass it indirectly
            elsewhere.append(_INVOCATION.sub("", step.shell))
    if re.search(rf"(?<![\w-]){re.escape(flag)}(?![\w-])", " ".join(elsewhere)):
        return Remark("note", f"flag:{name} was not tested: it is not written as an argument of a step")
    return Remark("idle-flag", f"it claims flag:{name}, but never passes {flag}")


def _step_without(step: Step, flag: str, commands: list[str], with_value: bool) -> Step:
    def without(words: list[str]) -> list[str | None]:
        return _without(words, flag, with_value) if set(commands) <= set(words) else list(words)

    def in_script(invocation: re.Match[str]) -> str:
        written = _ARGUMENT.findall(invocation[1])
        words = [_unquoted(word) for word in written]
        if (kept := without(words)) == words:
            return invocation[0]
        triples = zip(written, words, kept, strict=True)
        return " ".join(["subject", *(raw if new == old else new for raw, old, new in triples if new is not None)])

    def in_json(value: Any) -> Any:
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return [word for word in without(value) if word is not None]
        if isinstance(value, dict):
            return {key: in_json(item) for key, item in value.items()}
        return [in_json(item) for item in value] if isinstance(value, list) else value

    def in_json_text(text: str) -> str:
        given = json.loads(text) if '"-' in text else None
        return text if (changed := in_json(given)) == given else json.dumps(changed)

    if call := step.call:
        return step._replace(call=call._replace(args=in_json_text(call.args), kwargs=in_json_text(call.kwargs)))
    if step.shell is not None:
        return step._replace(shell=_INVOCATION.sub(in_script, step.shell))
    return step._replace(argv=tuple(in_json(list(step.argv))))


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def _without(words: list[str], flag: str, with_value: bool) -> list[str | None]:
    """Each word as it is left, or None if it goes."""
    kept: list[str | None] = list(words)
    for at, word in enumerate(words):
        if word == "--" != flag:
            break
        cluster = re.fullmatch(rf"(-[A-Za-z0-9]*?){re.escape(flag[1:])}(.*)", word, re.S) if len(flag) == 2 else None
        if kept[at] is None or word.startswith(f"{flag}="):
            kept[at] = None
            continue
        if word != flag and not cluster:
            continue
        head, tail = cluster.groups() if cluster else ("-", "")
        left = head + tail if tail.isalnum() and tail[0].isalpha() and not with_value else head
        kept[at] = None if left == "-" else left
        if with_value and not tail and words[at + 1 :] and not re.match(r"-[^\d.]|\d?[<>]", words[at + 1]):
            kept[at + 1] = None
    return kept
