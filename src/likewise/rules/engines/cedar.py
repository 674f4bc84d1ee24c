"""Cedar policies as an engine: `event` is the request, and `state.entities` the entities."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from likewise.core.errors import LikewiseError, did_you_mean
from likewise.core.text import visible
from likewise.rules.canonical import hash_of
from likewise.rules.protocol import Engine, Event, Outcome, Result, engine_error

_REQUIRED = ("principal", "action", "resource")
_REQUEST_KEYS = (*_REQUIRED, "context", "correlation_id")
_TOKEN = re.compile(r'//[^\n]*|"(?:\\.|[^"\\])*"|\w+|::|[=!<>]=|&&|\|\||\S', re.DOTALL)
_POLICY_ERROR = re.compile(r"error while evaluating policy `(\w+)`: (.*)", re.DOTALL)
# What varies from one event to the next is left out of a reason, so that like errors group.
_PARTICULARS = (
    (re.compile(r"(?<=^failed to parse entities) from:\n.*\](?=: )"), ""),
    (re.compile(r'::"(?:\\.|[^"\\])*"'), '::"…"'),
    (re.compile(r" at line \d+ column \d+"), ""),
    (re.compile(r"`-?\d+`"), "`…`"),
)


def cedar_engine(text: str, shown: str) -> Engine:
    try:
        import cedarpy
    except ImportError:
        raise LikewiseError(f"{shown}: Cedar policies need cedarpy; install likewise with its extra `cedar`") from None
    from importlib.metadata import version

    if cause := _parse_error(text):
        raise LikewiseError(_placed_error(text, shown, cause))
    parsed = json.loads(cedarpy.policies_to_json_str(text))
    if parsed["templates"]:
        raise LikewiseError(f"{shown}: a template (?principal, ?resource) decides nothing; write out its policies")
    policies = parsed["staticPolicies"]
    names = {key: (policy.get("annotations") or {}).get("id") or key for key, policy in policies.items()}
    named = {names[key]: policy for key, policy in policies.items()}
    if len(named) < len(names):
        repeated = max(sorted(named), key=list(names.values()).count)
        raise LikewiseError(f'{shown}: more than one policy has the id "{visible(repeated)}"')
    policy_set = cedarpy.PolicySet.from_str(text)

    def decide(event: Event) -> Result:
        entities = event.state.get("entities", None if event.state else [])
        if problem := _input_problem(event.event, entities):
            return engine_error(problem)
        try:
            answer = cedarpy.is_authorized(dict(event.event), policy_set, json.dumps(entities))
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            return Result(False, (), (_error_outcome(f"bad request or entities: {error}", names),))
        reason = "" if answer.allowed else "forbidden"
        outcomes = [Outcome(names[key], answer.allowed, reason) for key in answer.diagnostics.reasons]
        outcomes += (_error_outcome(error, names) for error in answer.diagnostics.errors)
        # Cedar lists policies in an order that changes from run to run.
        return Result(answer.allowed, (), tuple(sorted(outcomes)) or (Outcome("", False, "no policy permits"),))

    permits = tuple(name for name in sorted(named) if named[name]["effect"] == "permit")
    return Engine(decide, hash_of({"cedarpy": version("cedarpy"), "policies": named}), permits)


def _input_problem(request: Mapping[str, Any], entities: object) -> str:
    for key in request:
        if key not in _REQUEST_KEYS:
            return f"the request has the unknown key {visible(str(key))}{did_you_mean(str(key), _REQUEST_KEYS)}"
    for key in _REQUIRED:
        if key not in request:
            return f"the request has no {key}"
    return "" if isinstance(entities, list | tuple) else "state.entities must be a list"


def _error_outcome(message: str, names: Mapping[str, str]) -> Outcome:
    rule = ""
    if found := _POLICY_ERROR.fullmatch(message):
        rule, message = names[found[1]], found[2]
    for pattern, replacement in _PARTICULARS:
        message = pattern.sub(replacement, message)
    return Outcome(rule, False, " ".join(message.split()), error=True)


def _parse_error(text: str) -> str:
    import cedarpy

    try:
        cedarpy.PolicySet.from_str(text)
    except ValueError as error:
        return str(error)
    return ""


def _placed_error(text: str, shown: str, cause: str) -> str:
    """The error with its line and column, which cedarpy leaves out: the first bad policy's, or its faulty token's."""
    for tokens in _tokens_by_policy(text):
        at, end = tokens[0].start(), tokens[-1].end()
        if own_cause := _parse_error(text[at:end]):
            if own_cause == _parse_error("permit"):  # it is only cut short
                at = end
            elif own_cause == _parse_error(f"{text[at:end]} ];"):  # only a syntax error outranks a later one
                at = next(token for token in tokens if _parse_error(text[at : token.end()]) == own_cause).start()
            line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
            return f"{shown}:{line}:{column}: {visible(own_cause)}"
    return f"{shown}: {visible(cause)}"


def _tokens_by_policy(text: str) -> Iterator[list[re.Match[str]]]:
    tokens = []
    for token in _TOKEN.finditer(text):
        if not token[0].startswith("//"):
            tokens.append(token)
        if token[0] == ";":
            yield tokens
            tokens = []
    if tokens:
        yield tokens
