"""Which cases a parser calls for."""

from collections.abc import Iterator
from itertools import combinations, count
from typing import NamedTuple

from likewise.ledger.command_lines import CommandLine, line_of, usual_spelling, way_into_commands, whole_line, words_of
from likewise.ledger.symbols import INFORMING
from likewise.surface.parser import Argument, Parser


class FlagCase(NamedTuple):
    """A command line, and the names of the `flags` whose parsing it exercises."""

    id: str
    argv: list[str]
    flags: list[str]


def flag_cases(parser: Parser, above: tuple[Parser, ...] = ()) -> Iterator[FlagCase]:
    for at in range(len(parser.arguments)):
        yield from _of_argument(parser, at)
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


def _if_complete(name: str, line: CommandLine, flags: list[str]) -> Iterator[FlagCase]:
    """The case, unless it would end in the wrong error: that of an argument left out."""
    if line.complete:
        yield FlagCase(name, line.argv, flags)


def _spellings(parser: Parser) -> list[str]:
    return [spelling for argument in parser.arguments for spelling in argument.spellings]


def _unlike(word: str, taken: list[str]) -> str:
    words = (f"{word}{number or ''}" for number in count())
    return next(each for each in words if not any(other.startswith(each) for other in taken))


def _of_argument(parser: Parser, at: int) -> Iterator[FlagCase]:
    argument = parser.arguments[at]
    for spelling in argument.spellings:
        if argument.sample == []:
            yield from _of_switch(parser, at, spelling)
        elif argument.needs_value:
            line = line_of(parser, {at: []})
            before = line.argv if parser.interspersed and "--" not in line.positionals else line.flags
            yield FlagCase(f"{spelling}/missing-value", [*before, spelling], [spelling])
        else:
            yield from _without_optional_value(parser, at, spelling)
    name, flags = _name(argument), _claims(argument)
    for mistake, values in argument.refused.items():
        line = whole_line(parser, {at: words_of(parser, argument, values)})
        if line.complete or flags:  # a flag's value is judged before anything is missed
            yield FlagCase(f"{name}/{mistake}", line.argv, flags)
    if argument.sample:
        for choice in argument.choices:
            line = whole_line(parser, {at: words_of(parser, argument, [choice, *argument.sample[1:]])})
            yield from _if_complete(f"{name}/choice/{choice}", line, flags)


def _of_switch(parser: Parser, at: int, spelling: str) -> Iterator[FlagCase]:
    if set(INFORMING) & set(parser.arguments[at].spellings):
        alone = CommandLine([spelling], [], complete=True)
        line = alone if parser.arguments[at].exits else whole_line(parser, {at: [spelling]})
        yield from _if_complete(f"{spelling}/accepted", line, [spelling])
    # Some versions of argparse read -v=x as -v -x.
    value = next((each for each in "xyz0123456789" if spelling[0] + each not in _spellings(parser)), "%")
    yield FlagCase(f"{spelling}/unwanted-value", whole_line(parser, {at: [f"{spelling}={value}"]}).argv, [spelling])


def _without_optional_value(parser: Parser, at: int, spelling: str) -> Iterator[FlagCase]:
    """The case with the flag last, where it can take no word. If it cannot be last, it gets a value."""
    argument, line = parser.arguments[at], whole_line(parser, {at: []})
    if not line.positionals or (parser.interspersed and not parser.needs_command and "--" not in line.positionals):
        yield from _if_complete(f"{spelling}/no-value", CommandLine(line.argv, [spelling], line.complete), [spelling])
    elif argument.sample is not None:
        line = whole_line(parser, {at: words_of(parser, argument, argument.sample, spelling)})
        yield from _if_complete(f"{spelling}/accepted", line, [spelling])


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


def _of_unknown_flags(parser: Parser, above: tuple[Parser, ...]) -> Iterator[FlagCase]:
    taken, line = _spellings(parser), whole_line(parser, {})
    if not (parser.refuses_unknown and line.complete):
        return
    dash = "-" if "-" in parser.prefix_chars else parser.prefix_chars[0]
    yield FlagCase("unknown-flag", [_unlike(f"{dash * 2}no-such-flag", taken), *line.argv], [])
    if dash == "-" and not above:  # a port's library may add these unasked
        lacking = (flag for flag in INFORMING if not any(spelling.startswith(flag) for spelling in taken))
        yield from (FlagCase(f"{flag}/unknown-flag", [flag, *line.argv], []) for flag in lacking)


def _of_prefixes(parser: Parser, above: tuple[Parser, ...]) -> Iterator[FlagCase]:
    """One case for each kind of prefix that a command has. A flag that exits at once is the last resort."""
    owners = {spelling: at for at, each in enumerate(parser.arguments) for spelling in each.spellings}
    long = [each for each in owners if each[1:2] and each[1] in parser.prefix_chars]
    found: dict[str, FlagCase] = {}
    for spelling in sorted(long, key=lambda each: parser.arguments[owners[each]].exits):
        at, argument = owners[spelling], parser.arguments[owners[spelling]]
        for prefix in (spelling[:end] for end in range(3, len(spelling))):
            matches = [each for each in owners if each.startswith(prefix)]
            if prefix in owners or argument.sample is None or any(_is_ambiguous(prefix, each) for each in above):
                continue
            if parser.abbreviates and (len(matches) == 1 or len({owners[each] for each in matches}) > 1):
                kind, flags = "valid-prefix" if len(matches) == 1 else "ambiguous-prefix", matches
                given, first = {at: words_of(parser, argument, argument.sample, prefix)}, []
            elif parser.refuses_unknown and not parser.abbreviates:
                kind, flags, given, first = "refused-prefix", [], {}, [prefix]
            else:
                continue
            if kind not in found and (line := whole_line(parser, given)).complete:
                found[kind] = FlagCase(kind, [*first, *line.argv], flags)
    yield from found.values()


def _is_ambiguous(prefix: str, parser: Parser) -> bool:
    """Whether this parser would refuse a subcommand's prefix: argparse shows it to every parser above."""
    return parser.abbreviates and sum(each.startswith(prefix) for each in _spellings(parser)) > 1
