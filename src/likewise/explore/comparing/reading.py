"""What one comparison showed, small enough to keep thousands, and which part of that a flag is to blame for."""

import contextlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from likewise.core.case import Case, Compare
from likewise.core.content import read_content
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.observation import Observation, StepOutput
from likewise.core.text import to_text
from likewise.core.verdict import Difference, Status, Verdict
from likewise.explore.comparing.replies import first_parting
from likewise.explore.mutation.cases import data_of, texts_of
from likewise.judge.comparators.table import Comparison
from likewise.judge.verdict import judge
from likewise.judge.views import pin_of, view_of
from likewise.table import TABLES

ASPECTS = ("files", "success", "stdout", "result", "reply", "exit", "error", "stderr")  # the gravest first
_ASPECT_OF_CHANNEL = {"check": "stdout", "response": "reply"}  # any other that is no aspect counts as files
_PROBE_FAILURES = ("unanswered", "died", "garbled", "uncaptured")  # these end a run early, but cost no time
_LOOKED_AT = 2000
_QUOTED = re.compile(r"(?<!\w)['‘\"`](.+?)['’\"]")
_WORD = re.compile(r"[^\W\d]+")
_WHOLE_WORD = re.compile(r"\b[^\W\d]+\b")  # the letters within an address or a hash are none


class Symptom(NamedTuple):
    """The sort of a difference, which shrinking must keep."""

    aspect: str
    ref_ok: bool
    port_ok: bool


class Reading(NamedTuple):
    """What a comparison showed. `traits` tells differences apart, by aspect. `fault` says why it is no evidence."""

    behaviour: str = ""  # the digest of what the reference did
    ref_ok: bool = False
    port_ok: bool = False
    traits: dict[str, str] = {}
    cut_off: bool = False
    unstable: bool = False
    fault: str = ""
    withheld: bool = False  # the containment could not make it safe to run
    sort: str = ""  # the digest of what sort of thing each side put out
    said: str = ""  # what the sides complained of, each on lines of its own
    complaint: str = ""  # the words of the failure or warning behind it, less what they repeat; or the exit values
    protest: str = ""  # the port's words, less what they repeat, if it failed or they name one of its flags
    is_intermittent: bool = False  # while it was confirmed, the port was right in some runs
    pins: tuple[str | None, ...] = ()

    @property
    def agrees(self) -> bool:
        return not (self.traits or self.fault or self.unstable)

    @property
    def symptom(self) -> Symptom | None:
        return own_symptom(self, [])


def own_symptom(reading: Reading, without: Sequence[Reading]) -> Symptom | None:
    """The gravest difference that dropping any one flag removes. `without` has a reading for each flag dropped.

    For a lone flag it is enough that the difference changes, or one that needs no flag would hide the flag's own.
    """
    if reading.unstable or any(other.unstable and other.traits for other in without):
        return None
    failure = reading.traits.get("success")
    if failure and any(other.traits.get("success") == failure for other in without):
        return None  # all else follows from that side's failing
    for aspect in ASPECTS:
        if aspect in reading.traits:
            others = [other.traits[aspect] for other in without if aspect in other.traits]
            if not others or (len(without) == 1 and others != [reading.traits[aspect]]):
                return Symptom(aspect, reading.ref_ok, reading.port_ok)
    return None


def reading_of(case: Case, verdict: Verdict, refs: Sequence[Observation], ports: Sequence[Observation]) -> Reading:
    """What is worth keeping of a verdict and of each side's runs."""
    cut_off = any(run.cutoff and run.cutoff.kind not in _PROBE_FAILURES for run in (*refs, *ports))
    if verdict.status is Status.ERROR:
        return Reading(cut_off=cut_off, fault=verdict.reason)
    runs = refs[0], ports[0]
    ref_ok, port_ok = (_succeeded(case, run) for run in runs)
    given = [*texts_of(case), *(text[:_LOOKED_AT] for text in data_of(case))]
    said = [_message(run) for run in runs]
    wordings = [_wording(text, given) for text in said]
    traits: dict[str, str] = {}
    for difference in verdict.differences:
        aspect = _ASPECT_OF_CHANNEL.get(difference.channel, difference.channel)
        aspect = aspect if aspect in ASPECTS else "files"
        if aspect in ("exit", "result") and (ref_ok != port_ok or cut_off):
            aspect = "success"
        elif difference.channel == "result" and not ref_ok:
            aspect = "error"
        trait = repr(wordings) if aspect in ("stderr", "error") else _trait(difference, aspect, ref_ok)
        traits[aspect] = traits.get(aspect, "") + trait
    if "success" in traits and not any(each.path for each in verdict.differences):
        traits = {"success": traits["success"]}
    if parting := first_parting(case, verdict, *runs):
        ref_ok, port_ok, complaint = parting
        traits = {"reply": complaint}
    elif ref_ok != port_ok:
        complaint = wordings[1] if ref_ok else wordings[0]
    elif not ref_ok and "exit" in traits:
        complaint = traits["exit"]
    else:
        is_only_wording = traits and traits.keys() <= {"stderr", "error"}
        is_warned_of = ref_ok and "stderr" in traits and _warns_of_an_argument(case, *said)
        complaint = "\n".join(wordings).strip() if is_only_wording or is_warned_of else ""
    return Reading(
        _behaviour(case, refs[0]),
        ref_ok=ref_ok,
        port_ok=port_ok,
        traits=traits,
        cut_off=cut_off,
        unstable=is_noise(case, refs[0], refs[-1]),
        sort=digest_of([sorted(traits), *(_sort(run, given) for run in runs)]),
        said="\n".join(filter(None, said)),
        complaint=complaint,
        protest=wordings[1] if not port_ok or _names_a_flag(said[1], texts_of(case)) else "",
        pins=(verdict.pin, verdict.first_pin) if traits else (),
    )


def is_noise(case: Case, one: Observation, other: Observation) -> bool:
    """Whether two runs of the reference disagree, by the case's own rules."""
    case = case._replace(postgres="optional")  # runs that never connect are no less steady for that
    return one != other and judge(TABLES, case, [one], [other]).status is not Status.SAME


def _behaviour(case: Case, run: Observation) -> str:
    """A digest of the run without excused noise or files that were only handed in: neither is a flag's effect."""
    given = {fixture.path: fixture.content for step in case.steps for fixture in step.fixtures}
    files = {path: entry for path, entry in run.files.items() if path not in given or given[path] != entry.content}
    seen = run._replace(files=files, effects=None, log=b"")
    has_rules = case.masks or case.compare != Compare() or any(step.compare or step.request for step in case.steps)
    if has_rules and not run.cutoff:
        with contextlib.suppress(LikewiseError):  # an output that its comparator cannot read counts as it is
            view = view_of(TABLES, comparison := Comparison(case), seen, seen, "the reference")
            return pin_of(comparison, {channel.name for channel in view.items}, view, view)
    return digest_of(seen)


def _succeeded(case: Case, run: Observation) -> bool:
    outputs = list(zip(case.steps, run.steps, strict=False))
    if any(output.response and output.response.status < 400 for output in run.steps):  # refusals are part of a story
        outputs = [(step, output) for step, output in outputs if not step.request]
    failed = any(TABLES.kind_of(step).failure(output) or _is_fault(output) for step, output in outputs)
    return not (run.cutoff or failed)


def _is_fault(output: StepOutput) -> bool:
    """Whether a call could not be made at all."""
    return read_content(output.result, 9) == b'{"fault":'


def _trait(difference: Difference, aspect: str, ref_ok: bool) -> str:
    """A text that is equal for two differences which look like one."""
    if aspect == "success":
        return "the port fails" if ref_ok else "the reference fails"
    if aspect == "exit":
        return difference.summary
    # The bytes that one side has more of stay the same when a flag merely reorders or decorates the output.
    old, new = Counter(read_content(difference.ref)), Counter(read_content(difference.port))
    return repr((difference.path, sorted(old - new), sorted(new - old)))


def _message(run: Observation) -> str:
    """The first thing that went wrong, in the side's words: an error that it raised, or a line of its stderr."""
    if run.cutoff and run.cutoff.kind == "unanswered":
        return run.cutoff.said[:_LOOKED_AT]
    for output in run.steps:
        if _is_fault(output):
            return to_text(read_content(output.result, _LOOKED_AT)).removeprefix('{"fault":').strip(' "}')
        if read_content(output.result, 9) == b'{"error":':
            error = json.loads(read_content(output.result), parse_int=str)["error"]
            return f"{error['type']} {error['message']}"[:_LOOKED_AT]
        if lines := to_text(read_content(output.stderr, 10 * _LOOKED_AT)).strip().splitlines():
            return lines[-1 if lines[0].startswith("Traceback") else 0][:_LOOKED_AT]
    return ""


def unquoted(message: str) -> str:
    """Each line without all from its first quotation mark to its last, since what it quotes may hold such marks."""
    return re.sub(r"(?<!\w)['‘\"`].*['’\"]", "", message)


def _wording(message: str, given: list[str]) -> str:
    """A message's first words, without what it quotes or repeats of the case."""
    if not message:
        return ""
    repeated = [line for text in given for line in text.split("\n") if len(line) > 3 and line in message]
    for line in sorted(repeated, key=len, reverse=True):
        message = re.sub(rf"(?<!\w){re.escape(line)}(?!\w)", " ", message)
    own = set(_WORD.findall(" ".join(given).lower()))
    words = _WORD.findall(unquoted(message))
    return " ".join([word for word in words if word.lower() not in own and len(word) > 1][:8])


def _names_a_flag(message: str, arguments: list[str]) -> bool:
    flags = (flag[0] for word in arguments if (flag := re.match(r"--?[A-Za-z][\w-]*", word)))
    return any(re.search(rf"(?<![\w-]){flag}(?![\w-])", message) for flag in flags)


def _warns_of_an_argument(case: Case, ours: str, theirs: str) -> bool:
    """Whether just one side has a message, which quotes part of an argument. What else differs then follows from it."""
    quoted = _QUOTED.findall(ours + theirs) if not (ours and theirs) else ()
    return any(part in text for part in quoted for text in texts_of(case))


def _sort(run: Observation, given: list[str]) -> list[object]:
    """What an output has that its input lacks, its rough size, and how the run ended."""
    outputs = [part for step in run.steps for part in (step.stdout, step.result, step.response and step.response.body)]
    text = to_text(b"".join(read_content(part, _LOOKED_AT) for part in outputs if part))
    handed = " ".join(given).lower()
    words = {word for word in _WHOLE_WORD.findall(text.lower()) if word not in handed}
    signs = {sign for sign in re.findall(r"[^\w\s]", text) if sign not in handed}
    sizes = [len(text).bit_length(), text.count("\n").bit_length(), len(run.files), len(run.outgoing)]
    return [sorted(words)[:3], sorted(signs), sizes, [[step.exit, bool(step.stderr)] for step in run.steps]]
