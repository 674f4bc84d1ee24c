"""Cedar policies as an engine: `event` is the request, and `state.entities` the entities."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from likewise.core.errors import LikewiseError, did_you_mean
from likewise.core.text import visible
from likewise.rules.canonical import hash_of
from likewise.rules.engines.cedar_doubts import SchemaAuditor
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
    (re.compile(r"(but got|actually has type .*?:) `.*`$"), r"\1 `…`"),
)


def cedar_engine(text: str, shown: str, schema: tuple[str, str] | None = None) -> Engine:
    """The engine of these policies. `schema` is a text and its name too."""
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
    declared = _parsed_schema(*schema) if schema else None

    def decide(event: Event) -> Result:
        entities = event.state.get("entities", None if event.state else [])
        if problem := _input_problem(event.event, entities):
            return engine_error(problem)
        try:
            answer = cedarpy.is_authorized(dict(event.event), policy_set, json.dumps(entities), declared)
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            return Result(False, (), (_error_outcome(f"bad request or entities: {error}", names),))
        reason = "" if answer.allowed else "forbidden"
        outcomes = [Outcome(names[key], answer.allowed, reason) for key in answer.diagnostics.reasons]
        outcomes += (_error_outcome(error, names) for error in answer.diagnostics.errors)
        # Cedar lists policies in an order that changes from run to run.
        return Result(answer.allowed, (), tuple(sorted(outcomes)) or (Outcome("", False, "no policy permits"),))

    hashed = {"cedarpy": version("cedarpy"), "policies": named}
    if schema:  # as tokens, since Cedar cannot print every schema that it can read
        hashed["schema"] = [token[0] for token in _tokens(schema[0])]
    return Engine(
        decide,
        hash_of(hashed),
        rules=tuple(name for name in sorted(named) if named[name]["effect"] == "permit"),
        language="cedar",
        definitions={name: hash_of(policy | {"annotations": None}) for name, policy in named.items()},
        auditor=None if schema else partial(SchemaAuditor, named),
    )


def _parsed_schema(text: str, shown: str) -> Any:
    """A schema in Cedar's own syntax or in JSON."""
    from cedarpy import Schema

    parse = Schema.from_json_str if text.lstrip().startswith("{") else Schema.from_str
    if not (cause := _error_of(parse, text)):
        return parse(text)
    if parse == Schema.from_str and cause == _error_of(parse, f"{text}\n];"):  # a syntax error, whose token is sought
        tokens = _tokens(text)
        first = bisect_left(tokens, True, key=lambda token: _error_of(parse, text[: token.end()]) == cause)
        shown += _position(text, tokens[first].start() if tokens[first:] else len(text))
    raise LikewiseError(f"{shown}: not a valid Cedar schema: {visible(cause)}")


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


def _error_of(parse: Callable[[str], object], text: str) -> str:
    try:
        parse(text)
    except ValueError as error:
        return str(error)
    return ""


def _parse_error(text: str) -> str:
    import cedarpy

    return _error_of(cedarpy.PolicySet.from_str, text)


def _position(text: str, at: int) -> str:
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
    return f":{line}:{column}"


def _placed_error(text: str, shown: str, cause: str) -> str:
    """The error with its line and column, which cedarpy leaves out: the first bad policy's, or its faulty token's."""
    for tokens in _tokens_by_policy(text):
        at, end = tokens[0].start(), tokens[-1].end()
        if own_cause := _parse_error(text[at:end]):
            if own_cause == _parse_error("permit"):  # it is only cut short
                at = end
            elif own_cause == _parse_error(f"{text[at:end]} ];"):  # only a syntax error outranks a later one
                at = next(token for token in tokens if _parse_error(text[at : token.end()]) == own_cause).start()
            return f"{shown}{_position(text, at)}: {visible(own_cause)}"
    return f"{shown}: {visible(cause)}"


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if not token[0].startswith("//")]


def _tokens_by_policy(text: str) -> Iterator[list[re.Match[str]]]:
    tokens = []
    for token in _tokens(text):
        tokens.append(token)
        if token[0] == ";":
            yield tokens
            tokens = []
    if tokens:
        yield tokens
