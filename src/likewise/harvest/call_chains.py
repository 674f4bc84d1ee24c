"""From recorded calls to uses: which calls belong together through their objects, and the step that each becomes."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from likewise.core.case import Call, Step
from likewise.core.content import read_content
from likewise.core.observation import Observation
from likewise.harvest.claims import test_named
from likewise.harvest.inside.hook import without_phase
from likewise.harvest.layout import SANDBOX_FOLDER, Layout, Renaming, Store, without_chance_names
from likewise.harvest.own_paths import OwnPaths
from likewise.harvest.uses import Cause, Use, key_of, size_trait

_OBJECT = re.compile(r"@([^@\s\"]*)@[0-9a-f]{12}@\d+@")  # a name that inside/values.py gave, with the object's class
_TOKEN = re.compile(r'"\$\w+"|"\w+":|-?\d+\.\d|-?\d|true|false|null|\\u|""|\[\]|\{\}')  # what sorts of value JSON holds
_dumps = json.JSONEncoder(ensure_ascii=False).encode


class Called:
    """A call as inside/recorder.py wrote it down, with the `context` of its test and its place in its process.

    `needs` are the kept objects that it was given, and `objects` are those and the one that it made.
    """

    def __init__(self, record: dict[str, Any], context: dict[str, Any], place: int) -> None:
        self.record, self.context = record, context
        self.texts: list[str] = [record["call"], record.get("args", ""), record.get("kwargs", "")]
        self.needs = list(dict.fromkeys(found[0] for text in self.texts for found in _OBJECT.finditer(text)))
        self.objects: list[str] = [*self.needs, *filter(None, [record.get("keep")])]
        # Parameters go by their names, since workers may share them out in any way.
        self.order = (without_phase(context["test"]), place)


Chain = list[tuple[int, Called]]  # calls that are linked by objects, each with its turn in its test


class _Returned(NamedTuple):
    """What a call did: the witness of its use. `value` is JSON, or None for one that is no plain data."""

    value: str | None
    error: dict[str, str] | None
    may_be_kept: bool
    renaming: Renaming
    as_given: Renaming  # for a path that came from its arguments

    @property
    def is_whole(self) -> bool:
        return False  # what it printed is not known

    def laid_over(self, replay: Observation, step: int) -> Observation:
        output = replay.steps[step]
        reply = json.loads(read_content(output.result))
        if self.error:
            did, replayed = _dumps({"error": self.error}), {"error": reply.get("error")}
        elif "error" not in reply and (self.value is None or (self.may_be_kept and reply["value"] is None)):
            return replay
        else:
            did = f'{{"value": {self.value or "null"}}}'
            replayed = {key: reply[key] for key in reply.keys() & {"value", "error"}}
        if _dumps(replayed) in (did, self.as_given.applied(did)):
            return replay
        did = self.renaming.applied(did)
        if _dumps(replayed).replace(f"{SANDBOX_FOLDER}/", "") == did.replace(f"{SANDBOX_FOLDER}/", ""):
            return replay
        others = {key: part for key, part in reply.items() if key not in ("value", "error")}
        result = _dumps(json.loads(did) | others).encode(errors="backslashreplace")
        return replay._replace(steps=(*replay.steps[:step], output._replace(result=result), *replay.steps[step + 1 :]))


def chains_in(calls: Sequence[Called]) -> Iterator[tuple[str, list[Chain]]]:
    """Each test function, with its chains. Calls under other variables come apart, since a probe has only one set."""
    tests: dict[tuple[str, str], list[Called]] = defaultdict(list)
    makings: dict[str, list[Called]] = {}  # for each object: its making, and what that same test or fixture did to it
    for call in calls:
        tests[test_named(call.context["test"]), json.dumps(call.context["env"])].append(call)
        if "keep" in call.record:
            makings[call.record["keep"]] = [call]
        for name in call.needs:
            if name in makings and makings[name][0].context["test"] == call.context["test"]:
                makings[name].append(call)
    for (test, _), own in sorted(tests.items()):
        yield test, _linked(_after_their_makings(sorted(own, key=lambda call: call.order), makings))


def _after_their_makings(own: list[Called], makings: dict[str, list[Called]]) -> list[Called]:
    """The calls, after those that made the objects which come from elsewhere, as from a fixture or a parameter."""
    borrowed, pending, met = dict[Called, None](), list(own), {call.record.get("keep") for call in own}
    while pending:
        for name in set(pending.pop().needs) - met:
            met.add(name)
            pending += makings.get(name, ())
            borrowed |= dict.fromkeys(makings.get(name, ()))
    waiting = dict.fromkeys([*sorted(borrowed.keys() - set(own), key=lambda call: call.order), *own])
    ordered, made, blocked = list[Called](), set[str](), defaultdict[str, list[Called]](list)
    for first in waiting:  # a call waits for the making of each of its objects
        ready = [first]
        for call in ready:
            if lacking := [name for name in call.needs if name in makings and name not in made]:
                blocked[lacking[0]].append(call)
                continue
            ordered.append(call)
            made.update(call.objects)
            ready += blocked.pop(call.record.get("keep", ""), [])
    return ordered


def _linked(calls: list[Called]) -> list[Chain]:
    """The calls in groups that share no object. Each group's objects are known by one of them, their leader."""
    leaders: dict[str, str] = {}

    def leader(name: str) -> str:
        while leaders.setdefault(name, name) != name:
            leaders[name] = leaders[leaders[name]]
            name = leaders[name]
        return name

    for call in calls:
        for name in call.objects:
            leaders[leader(name)] = leader(call.objects[0])
    chains: dict[object, Chain] = defaultdict(list)
    for turn, call in enumerate(calls):
        chains[leader(call.objects[0]) if call.objects else turn].append((turn, call))
    return list(chains.values())


def uses_of(
    chains: list[Chain],
    env: dict[str, str | None],
    store: Store,
    places: dict[str, str],
    own: OwnPaths,
    *,
    as_text: bool,
) -> list[list[Use]]:
    """The uses of each chain that is no repeat. With `as_text`, what looks like a path is only text."""
    distinct: dict[object, list[Use]] = {}
    counts = Counter[str]()
    for number, chain in enumerate(chains):
        layout, names, states = Layout(chain[-1][1].context["cwd"], own), dict[str, str](), dict[str, str]()
        uses, numbered = [], counts.copy()  # the objects of a chain that is a repeat take no numbers
        for turn, call in chain:
            named = call.record.get("named", {})
            layout.add(named)
            for name in (name for name in call.objects if name not in names):
                word = re.sub(r"\W", "", name.split("@")[1]).lower().lstrip("_") or "object"
                numbered[word] += 1
                names[name] = f"{word}_{numbered[word]}"
            use = _use(call, layout, names, states, store, places, as_text=as_text)
            states |= {name: f"{use.key}{at}" for at, name in enumerate(call.objects)}
            uses.append(
                use._replace(chain=number, turn=turn, step=use.step._replace(env=env), key=key_of(use.key, env))
            )
        outcomes = [(call.record.get("value"), str(call.record.get("error"))) for _, call in chain]
        if distinct.setdefault((*(use.key for use in uses), *outcomes), uses) is uses:
            counts = numbered
    return list(distinct.values())


def _use(
    call: Called,
    layout: Layout,
    names: dict[str, str],
    states: dict[str, str],
    store: Store,
    places: dict[str, str],
    *,
    as_text: bool,
) -> Use:
    """The use of one call. `names` has each object's name in the case, and `states` the key of its last use."""
    record, named = call.record, call.record.get("named", {})
    renaming = layout.as_text(named) if as_text else Renaming(dict(layout.renaming.names), layout.own)
    name, args, kwargs = (_OBJECT.sub(lambda found: names[found[0]], renaming.applied(text)) for text in call.texts)
    anonymous = without_chance_names(layout.renaming)
    texts = [_OBJECT.sub(lambda found: states.get(found[0], ""), anonymous.applied(text)) for text in call.texts]
    keep, is_read = names.get(record.get("keep", "")), record.get("get", False)
    unfit, detail = record.get("unfit", (None, ""))
    if not unfit and not set(call.needs) <= states.keys():
        unfit, detail = Cause.NO_FORM, "the making of an object was not recorded"
    shown = ", ".join(filter(None, [args[1:-1], kwargs[1:-1]])) if args and kwargs else "…"
    outcome = record["error"]["type"] if "error" in record else record.get("value", "")
    printed = Renaming({**places, **renaming.names, call.context["cwd"]: SANDBOX_FOLDER})
    doubt = Cause.TOO_LARGE if None in named.values() else Cause.UNFAITHFUL
    return Use(
        key=key_of(texts, is_read, detail, store.contents(named, layout.own)),
        shown=name if is_read else f"{name}({shown})",
        step=Step(
            call=Call(name, args or "[]", kwargs or "{}", keep=keep, get=is_read),
            fixtures=() if as_text else store.blanked(layout.fixtures(named, store), layout.own),
        ),
        family=record.get("family", name),
        witness=_Returned(
            record.get("value"), record.get("error"), may_be_kept=bool(keep), renaming=printed, as_given=renaming
        ),
        traits=frozenset({*_TOKEN.findall(args + kwargs), size_trait("arguments", len(args)), f"gave {outcome[:20]}"}),
        symbols=tuple(filter(None, [record.get("symbol")])),
        needs=frozenset(names[name] for name in call.needs),
        may_be_endless=record.get("iterator", False),
        unfit=unfit and Cause(unfit),
        doubt=Cause.MOCK if record.get("patched") else doubt,
        detail=detail,
    )
