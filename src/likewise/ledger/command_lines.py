"""Command lines that a parser accepts, except for the one thing that a case is about."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from likewise.surface.parser import Argument, Parser


class CommandLine(NamedTuple):
    """One command's words. It is not `complete` if something required is left out because no value fitted it."""

    flags: list[str]
    positionals: list[str]
    complete: bool

    @property
    def argv(self) -> list[str]:
        return self.flags + self.positionals


def usual_spelling(argument: Argument) -> str:
    """The first long spelling, since later ones may be negations."""
    return next((each for each in argument.spellings if len(each) > 2), argument.spellings[0])


def words_of(parser: Parser, argument: Argument, values: list[str], spelling: str | None = None) -> list[str]:
    if not argument.spellings:
        return values
    spelling = spelling or usual_spelling(argument)
    if len(values) == 1:
        looks_like_a_flag = values[0].startswith(tuple(parser.prefix_chars))
        if parser.library == "argparse" and (argument.greedy or looks_like_a_flag):
            return [f"{spelling}={values[0]}"]
        if looks_like_a_flag and not argument.needs_value:
            return [f"{spelling}={values[0]}" if len(spelling) > 2 else spelling + values[0]]
    return [spelling, *values]


def line_of(
    parser: Parser, given: Mapping[int, list[str]], without: Collection[int] = (), *, before_command: bool = False
) -> CommandLine:
    """The `given` words for some arguments, by index, and samples for the others that must be there."""
    arguments = parser.arguments
    needed = {at for at, each in enumerate(arguments) if each.required or each.prompts}
    for group in parser.exclusive:
        if group.required and not any(at in given or at in without for at in group.members):
            needed.add(min(group.members, key=lambda at: (arguments[at].sample is None, arguments[at].exits)))
    places = [at for at, each in enumerate(arguments) if not each.spellings]
    # An optional positional that is left out would take the word of whatever follows it.
    last = len(arguments) if before_command else max((at for at in places if at in given or at in needed), default=0)
    needed |= {at for at in places if at < last and (before_command or not arguments[at].greedy)}
    gap = min((at for at in places if at in without), default=len(arguments))
    needed -= {*given, *without, *(at for at in places if at > gap)}
    samples = {at: sample for at in sorted(needed) if (sample := arguments[at].sample) is not None}
    words = {at: words_of(parser, arguments[at], sample) for at, sample in samples.items()} | dict(given)
    flags = [word for at in words if at not in places for word in words[at]]
    positionals = [word for at in places for word in words.get(at, ())]
    if any(word.startswith("-") for word in positionals):
        positionals.insert(0, "--")
    return CommandLine(flags, positionals, len(samples) == len(needed))


def way_into_commands(parser: Parser) -> list[str] | None:
    """The words that must come before a subcommand's name; None if there are none that are sure to reach it."""
    line = line_of(parser, {}, before_command=True)
    swallowed = any(each.greedy and not each.spellings for each in parser.arguments)
    return line.argv if line.complete and not swallowed else None


def whole_line(parser: Parser, given: Mapping[int, list[str]], without: Collection[int] = ()) -> CommandLine:
    """The words of `line_of`, followed by a subcommand if one is required."""
    lacks_a_positional = any(not parser.arguments[at].spellings for at in without)
    if not parser.needs_command or lacks_a_positional:
        return line_of(parser, given, without)
    line = line_of(parser, given, without, before_command=True)
    for command in parser.commands:
        if (rest := whole_line(command, {})).complete:
            return line._replace(positionals=[*line.positionals, command.names[0], *rest.argv])
    return line._replace(complete=False)
