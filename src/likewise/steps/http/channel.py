"""The row of the `response` channel: each reply's status, headers and body."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from likewise.core.case import Case, Comparator
from likewise.core.channel import Channel, Passage, Provision, TextMap
from likewise.core.declaration import Ignore, Mask
from likewise.core.observation import Observation, Response
from likewise.core.text import to_bytes, visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.packed.opening import OPENED
from likewise.judge.comparators.table import Comparison, takes_tolerance
from likewise.judge.messages import implied_comparator, without_ignored
from likewise.observe.side import SideRun

if TYPE_CHECKING:
    from likewise.suite.schema.comparators import Comparators
    from likewise.suite.schema.shapes import Fields, Rows

_BUILT_IN_NAMES = ("root", "path", "cwd", "home", "tmp", "stubs", "postgres", "tcp_port")
_PAST_THE_END = "a Content-Length is too small, or HEAD, 204 or 304 got a body"


class Answered(NamedTuple):
    """A step's reply, and once it is compared, the comparator of its body."""

    step: int
    response: Response
    comparator: Comparator = Comparator()


class Addresses(Provision):
    """The TCP ports of a run's servers, by the `by` of their steps. Its captured values join its placeholders."""

    def __init__(self, run: SideRun) -> None:
        doers = dict.fromkeys(step.by for step in run.case.steps if step.request)
        self.ports: dict[str | None, int] = {by: run.workspace.ports.take("origin") for by in doers}
        self.placeholders = {"tcp_port": str(self.ports[None])} if None in self.ports else {}

    def offer(self, name: str, value: str) -> None:
        """Let the `env` of later steps use a captured value."""
        if name not in _BUILT_IN_NAMES and "\0" not in value:
            self.placeholders = {**self.placeholders, name: value}


class Responses(Channel[Answered]):
    name = "response"
    by_step = True
    masks = ("response",)
    ignores = ("json", "header")

    def keys(self, comparators: "Comparators") -> "Fields":
        from likewise.suite.schema.comparators import comparator_field
        from likewise.suite.schema.shapes import Field, checked

        field = comparator_field(comparators)
        return {
            "response": Field(
                checked(field.shape, _needs_no_opening),
                "true, false, or a comparator for the body in place of the one that its content type implies.",
                read=lambda given: given if isinstance(given, bool) else field.read(given),
                write=lambda how: how if isinstance(how, bool) else field.write(how),
            )
        }

    def ignore_keys(self) -> "Rows":
        from likewise.suite.schema.values import HEADER_NAME

        return {"header": (HEADER_NAME, "A header to leave out of replies and outgoing requests; * is any text.")}

    def is_set_up(self, case: Case) -> bool:
        return any(step.request for step in case.steps)

    def prepare(self, run: SideRun) -> Provision | None:
        return Addresses(run) if self.is_set_up(run.case) else None

    def items(self, seen: Observation) -> list[Answered]:
        return [Answered(at, step.response) for at, step in enumerate(seen.steps) if step.response]

    def with_items(self, seen: Observation, items: list[Answered]) -> Observation:
        steps = list(seen.steps)
        for at, response, _ in items:
            steps[at] = steps[at]._replace(response=response)
        return seen._replace(steps=tuple(steps))

    def mapped(self, item: Answered, texts: TextMap) -> Answered:
        """Each header is a text of its own, so that no mask can reach from one into the next."""
        response, where = item.response, f"step {item.step}"
        headers = tuple(texts.text(line, self.masks, f"a header of {where}") for line in response.headers)
        body = texts.content(response.body, self.masks, where)
        surplus = response.surplus and texts.content(response.surplus, self.masks, f"the surplus of {where}")
        return item._replace(response=response._replace(headers=headers, body=body, surplus=surplus))

    def reads_numbers(self, case: Case, seen: Observation) -> bool:
        return any(takes_tolerance(item.comparator) for item in self.compared(Comparison(case), seen, seen, ""))

    def compared(self, comparison: Comparison, seen: Observation, other: Observation, side: str) -> list[Answered]:
        theirs, items = {item.step: item.response for item in self.items(other)}, []
        for at, response, _ in self.items(seen):
            own = comparison.of_step(at)
            if how := own.compare.response:
                implied = implied_comparator(response.headers, theirs.get(at, response).headers)
                kept = response._replace(headers=without_ignored(own, response.headers))
                items.append(Answered(at, kept, how if isinstance(how, Comparator) else implied))
        return items

    def passages(self, comparison: Comparison, item: Answered) -> Iterator[Passage]:
        yield from (Passage(line, (1, item.step)) for line in item.response.headers)
        for text in comparison.of_step(item.step).tagged_texts(item.comparator, item.response.body):
            is_unordered = item.comparator.name == "unordered"
            yield Passage(f"\0{item.step}\0body\0{text}") if is_unordered else Passage(text, (1, item.step))
        if item.response.surplus:
            texts = comparison.tagged_texts(Comparator(), item.response.surplus)
            yield from (Passage(text, (1, item.step)) for text in texts)

    def differences(self, comparison: Comparison, ref: list[Answered], port: list[Answered]) -> Iterator[Difference]:
        for (at, old, comparator), (_, new, _) in zip(ref, port, strict=True):
            request = comparison.case.steps[at].request
            line = visible(request.title) if request else ""
            if old.status != new.status:
                summary = f"{line}: status {old.status} in the reference, {new.status} in the port"
                yield Difference(self.name, at, summary=summary, kind="status")
            if old.headers != new.headers:
                ours, others = (to_bytes("".join(f"{each}\n" for each in side.headers)) for side in (old, new))
                yield Difference(
                    self.name, at, summary=f"{line}: the headers differ", ref=ours, port=others, kind="headers"
                )
            if old.surplus != new.surplus:
                summary = f"{line}: what is sent past the reply's end differs; {_PAST_THE_END}"
                yield Difference(self.name, at, summary=summary, ref=old.surplus, port=new.surplus, kind="surplus")
            if not (old.body or new.body):
                continue
            if found := comparison.of_step(at).mismatch(comparator, old.body, new.body, f"the reply to {line}"):
                summary = f"{line}: the body differs" + (f": {found.summary}" if found.summary else "")
                yield Difference(self.name, at, summary=summary, ref=found.ref, port=found.port, kind="body")

    def steadying_rules(self, first: list[Answered], second: list[Answered]) -> Iterator[Mask | Ignore]:
        from likewise.steps.http.steadying import rules_for

        for old, new in zip(first, second, strict=True):
            yield from rules_for(old.response, new.response, old.comparator)

    def pinned(self, comparison: Comparison, items: list[Answered]) -> object:
        return [
            [at, status, headers, body and comparison.of_step(at).canonical(comparator, body), surplus]
            for at, (status, headers, body, surplus), comparator in items
        ]


def _needs_no_opening(given: object) -> None:
    """Refuse what only files and streams get: a converter, or a comparator of a packed format."""
    keys = given if isinstance(given, dict) else {"as": given}
    if "through" in keys or keys["as"] in OPENED:
        what = "through" if "through" in keys else keys["as"]
        raise ValueError(f"{what} does not apply to a reply; have a shell step save the body as a file")
