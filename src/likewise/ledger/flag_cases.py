"""Which cases a parser calls for."""

from collections.abc import Iterator
from itertools import combinations, count
from typing import NamedTuple

from likewise.ledger.command_lines import CommandLine, line_of, usual_spelling, way_into_commands, whole_line, words_of
from likewise.surface.parser import Argument, Parser

_INFORMING = ("-h", "--help", "--version")


class FlagCase(NamedTuple):
    """`flags` are the names of those whose parsing it exercises."""

    id: str
    argv: list[str]
    flags: list[str]


def flag_cases(parser: Parser, above: tuple[Parser, ...] = ()) -> Iterator[FlagCase]:
    for at, argument in enumerate(parser.arguments):
        yield from _of_flag(parser, at) if argument.spellings else _of_values(parser, at, None)
    yield from _of_requirements(parser)
    yield from _of_unknown_flags(parser, above)
    yield from _of_prefixes(parser, above)
    way = way_into_commands(parser)
    if way is None or not parser.commands:
        return
    if parser.needs_command:
        yield FlagCase("missing-command", way, [])
    names = [name for command in parser.commands for name in command.names]
    yield FlagCase("unknown-command", [*way, _unlike("no-such-command", names)], [])
    for command in parser.commands:
        name, *aliases = command.names
        for case in flag_cases(command, (*above, parser)):
            yield FlagCase(f"{name}/{case.id}", [*way, name, *case.argv], [f"{name}/{flag}" for flag in case.flags])
        asking = next(([usual_spelling(each)] for each in command.arguments if each.exits), [])
        for alias in aliases:
            yield FlagCase(f"{name}/alias/{alias}", [*way, alias, *asking], [])


def _argv(line: CommandLine) -> list[str]:
    return line.flags + line.positionals


def _if_complete(name: str, line: CommandLine, flags: list[str]) -> Iterator[FlagCase]:
    """For a case that would otherwise end in the wrong error, that of the argument left out."""
    if line.complete:
        yield FlagCase(name, _argv(line), flags)


def _spellings(parser: Parser) -> list[str]:
    return [spelling for argument in parser.arguments for spelling in argument.spellings]


def _unlike(word: str, taken: list[str]) -> str:
    words = (f"{word}{number or ''}" for number in count())
    return next(each for each in words if not any(other.startswith(each) for other in taken))


def _of_flag(parser: Parser, at: int) -> Iterator[FlagCase]:
    argument = parser.arguments[at]
    for spelling in argument.spellings:
        if argument.sample == []:
            yield from _of_switch(parser, at, spelling)
        elif argument.needs_value:
            line = line_of(parser, {at: []})
            before = _argv(line) if parser.interspersed and "--" not in line.positionals else line.flags
            yield FlagCase(f"{spelling}/missing-value", [*before, spelling], [spelling])
        else:
            yield from _without_optional_value(parser, at, spelling)
    yield from _of_values(parser, at, usual_spelling(argument))


def _of_switch(parser: Parser, at: int, spelling: str) -> Iterator[FlagCase]:
    if spelling in _INFORMING or set(_INFORMING) & set(parser.arguments[at].spellings):
        alone = CommandLine([spelling], [], complete=True)
        line = alone if parser.arguments[at].exits else whole_line(parser, {at: [spelling]})
        yield from _if_complete(f"{spelling}/accepted", line, [spelling])
    # Some versions of argparse read -v=x as -v -x.
    value = next((each for each in "xyz0123456789" if spelling[0] + each not in _spellings(parser)), "%")
    yield FlagCase(f"{spelling}/unwanted-value", _argv(whole_line(parser, {at: [f"{spelling}={value}"]})), [spelling])


def _without_optional_value(parser: Parser, at: int, spelling: str) -> Iterator[FlagCase]:
    """The flag comes last, where it can take no word. If it cannot be last, it gets a value."""
    argument, line = parser.arguments[at], whole_line(parser, {at: []})
    if not line.positionals or (parser.interspersed and not parser.needs_command and "--" not in line.positionals):
        yield from _if_complete(f"{spelling}/no-value", CommandLine(_argv(line), [spelling], line.complete), [spelling])
    elif argument.sample is not None:
        line = whole_line(parser, {at: words_of(parser, argument, argument.sample, spelling)})
        yield from _if_complete(f"{spelling}/accepted", line, [spelling])


def _of_values(parser: Parser, at: int, spelling: str | None) -> Iterator[FlagCase]:
    argument = parser.arguments[at]
    name, flags = _name(argument), [spelling] if spelling else []
    for mistake, values in argument.refused.items():
        line = whole_line(parser, {at: words_of(parser, argument, values)})
        if line.complete or spelling:  # a flag's value is judged before anything is missed
            yield FlagCase(f"{name}/{mistake}", _argv(line), flags)
    for choice in argument.choices if argument.sample else ():
        values = [choice, *(argument.sample or ())[1:]]
        line = whole_line(parser, {at: words_of(parser, argument, values)})
        yield from _if_complete(f"{name}/choice/{choice}", line, flags)


def _name(argument: Argument) -> str:
    return usual_spelling(argument) if argument.spellings else argument.name.upper()


def _claims(*arguments: Argument) -> list[str]:
    return [usual_spelling(each) for each in arguments if each.spellings]


def _of_requirements(parser: Parser) -> Iterator[FlagCase]:
    arguments = parser.arguments
    for at, argument in enumerate(arguments):
        if argument.required and not argument.prompts:
            yield from _if_complete(f"{_name(argument)}/missing", whole_line(parser, {}, [at]), _claims(argument))
    for group in parser.exclusive:
        members = [arguments[at] for at in group.members]
        if group.required:
            name = "+".join(map(_name, members))
            yield from _if_complete(f"{name}/missing", whole_line(parser, {}, group.members), _claims(*members))
        usable = {
            at: words_of(parser, each, each.sample)
            for at, each in zip(group.members, members, strict=True)
            if each.sample is not None and not each.exits
        }
        for one, other in combinations(usable, 2):
            line = whole_line(parser, {one: usable[one], other: usable[other]})
            pair = arguments[one], arguments[other]
            yield from _if_complete("+".join(map(_name, pair)) + "/conflict", line, _claims(*pair))


def _with_first(word: str, line: CommandLine) -> CommandLine:
    return line._replace(flags=[word, *line.flags])


def _of_unknown_flags(parser: Parser, above: tuple[Parser, ...]) -> Iterator[FlagCase]:
    if not parser.refuses_unknown:
        return
    taken, line = _spellings(parser), whole_line(parser, {})
    dash = "-" if "-" in parser.prefix_chars else parser.prefix_chars[0]
    yield from _if_complete("unknown-flag", _with_first(_unlike(f"{dash * 2}no-such-flag", taken), line), [])
    # A port's library may add these unasked.
    for flag in _INFORMING if dash == "-" and not above else ():
        if not any(spelling.startswith(flag) for spelling in taken):
            yield from _if_complete(f"{flag}/unknown-flag", _with_first(flag, line), [])


def _of_prefixes(parser: Parser, above: tuple[Parser, ...]) -> Iterator[FlagCase]:
    """One of each kind for a command. A flag that exits at once is the last resort."""
    owners = {spelling: at for at, each in enumerate(parser.arguments) for spelling in each.spellings}
    long = [each for each in owners if each[1:2] and each[1] in parser.prefix_chars]
    found: dict[str, FlagCase] = {}
    for spelling in sorted(long, key=lambda each: parser.arguments[owners[each]].exits):
        at, argument = owners[spelling], parser.arguments[owners[spelling]]
        for prefix in (spelling[:end] for end in range(3, len(spelling))):
            matches = [each for each in owners if each.startswith(prefix)]
            if prefix in owners or argument.sample is None or any(_is_ambiguous(prefix, each) for each in above):
                continue
            if not parser.abbreviates:
                kind, flags = "refused-prefix" if parser.refuses_unknown else None, []
            elif len(matches) == 1:
                kind, flags = "valid-prefix", matches
            else:
                kind, flags = "ambiguous-prefix" if len({owners[each] for each in matches}) > 1 else None, matches
            if not kind or kind in found:
                continue
            if parser.abbreviates:
                line = whole_line(parser, {at: words_of(parser, argument, argument.sample, prefix)})
            else:
                line = _with_first(prefix, whole_line(parser, {}))
            if line.complete:
                found[kind] = FlagCase(kind, _argv(line), flags)
    yield from found.values()


def _is_ambiguous(prefix: str, parser: Parser) -> bool:
    """argparse looks at a subcommand's flags in every parser above it, too."""
    return parser.abbreviates and sum(each.startswith(prefix) for each in _spellings(parser)) > 1
