"""Keeping the requests that the reference answers as the capture did, and the same way twice."""

import json
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from likewise.core.case import Case, Request
from likewise.core.content import read_content
from likewise.core.declaration import Ignore, Mask
from likewise.core.observation import Observation, Response
from likewise.core.step_kind import Tables
from likewise.core.text import to_text
from likewise.core.verdict import Status
from likewise.harvest.replay import Replayer, Sifted, differing
from likewise.harvest.uses import Cause, Draft, Use
from likewise.judge.comparators.table import Comparison
from likewise.judge.steadying import Rule
from likewise.judge.views import view_of
from likewise.observe.sandbox.workspace import Workspace
from likewise.programs.secrets import redaction
from likewise.run.trial import against_itself
from likewise.steps.http.captures import captured

_SHORTEST_HIDDEN = 4


class SessionReplayer(NamedTuple):
    """Replays a captured session, and gives it the rules that its random cookies and ids need."""

    replayer: Replayer

    def sift(self, workspace: Workspace, draft: Draft) -> Sifted:
        """A worker's task. Dropping a request may change later replies, so the rest is always tried again."""
        dropped: list[Use] = []
        while True:
            draft, lost = self.replayer.sift(workspace, draft)
            dropped += lost
            if not draft.uses:
                return Sifted(draft, tuple(dropped))
            try:
                draft = self._steadied(workspace, draft._replace(rules=()))
            finally:
                workspace.drop_blobs()
            if not any(use.unfit for use in draft.uses):
                return Sifted(draft, tuple(dropped))

    def _steadied(self, workspace: Workspace, draft: Draft) -> Draft:
        """The draft with masks for the values that are passed on, and with what still varies marked as unfit."""
        first = self.replayer.observe(workspace, draft)
        if all(step.response and step.response.is_refusal for step in first.steps):
            detail = "the reference answers nothing but 401, 404 or 5xx, which would prove nothing"
            return draft._replace(uses=tuple(use._replace(unfit=Cause.UNFAITHFUL, detail=detail) for use in draft.uses))
        time.sleep(1 - time.time() % 1)  # two runs within one second would hide a clock
        second = self.replayer.observe(workspace, draft)
        # A rule quotes the text before a value, which must be no part of a credential.
        secrets = redaction({name: value for name, value, _ in draft.credentials if len(value) >= _SHORTEST_HIDDEN})
        tables = self.replayer.setup.tables
        old, new = (
            secrets.hide.in_observation(tables, each, workspace.blobs) if secrets else each for each in (first, second)
        )
        case = self.replayer.case(draft)
        varies = against_itself(case, [old], [new]).status is Status.DIFFERS and not (old.cutoff or new.cutoff)
        rules = _steadying_rules(tables, case, old, new) if varies else []
        replies = [(step.request, output.response) for step, output in zip(case.steps, old.steps, strict=False)]
        taken = [rule for rule in rules if any(_is_for_a_handle(rule, *each) for each in replies)]
        draft = draft._replace(rules=tuple(taken))
        noisy = differing(self.replayer.case(draft), draft.uses, first, second, Cause.NOISY)
        if advice := "\n".join(_as_config([rule for rule in rules if rule not in taken])):
            noisy = {at: use._replace(detail=f"{use.detail}\n{advice}") for at, use in noisy.items()}
        return draft._replace(uses=tuple(noisy.get(at, use) for at, use in enumerate(draft.uses)))


def _steadying_rules(tables: Tables, case: Case, first: Observation, second: Observation) -> list[Rule]:
    """The rules that the channels propose for whatever still varies under those of the case."""
    comparison, rules = Comparison(case), list[Rule]()
    old, new = view_of(tables, comparison, first, second, ""), view_of(tables, comparison, second, first, "")
    for channel, items in old.items.items():
        if any(channel.differences(comparison, items, new.items[channel])):
            rules += channel.steadying_rules(items, new.items[channel])
    return list(dict.fromkeys(rules))


def _is_for_a_handle(rule: Rule, request: Request | None, reply: Response | None) -> bool:
    """Whether it hides a cookie's value or one that is captured. A later request tests those by using them."""
    assert request and reply
    if isinstance(rule, Ignore):
        return any((rule.what, rule.target) == (each.kind, each.source) for each in request.capture.values())
    headers = [(name, value) for name, _, value in (line.partition(": ") for line in reply.headers)]
    values = [found.text for each in request.capture.values() if (found := captured(each, headers, reply.body))]
    hides = {
        found[0]
        for text in (*reply.headers, to_text(read_content(reply.body)))
        for found in re.finditer(rule.pattern, text)
    }
    cookies = [value.partition(";")[0].partition("=")[2] for name, value in headers if name == "set-cookie"]
    return rule.numbered and any(part in value for part in hides for value in (*values, *cookies))


def _as_config(rules: list[Rule]) -> Iterator[str]:
    """Lines for the config's [defaults]."""
    masks = [
        f'{{on = {json.dumps(sorted(rule.on))}, pattern = {json.dumps(rule.pattern)}, replace = "{rule.replace}", '
        f'{"numbered = true, " if rule.numbered else ""}why = "{rule.declaration.why}"}}'
        for rule in rules
        if isinstance(rule, Mask)
    ]
    ignores = [
        f'{{{rule.what} = {json.dumps(rule.target)}, why = "{rule.declaration.why}"}}'
        for rule in rules
        if isinstance(rule, Ignore)
    ]
    if masks:
        yield f"normalize = [{', '.join(masks)}]"
    if ignores:
        yield f"compare.ignore = [{', '.join(ignores)}]"
