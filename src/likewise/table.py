"""The tables of step kinds and channels. Loading, observing and judging are handed these, and name none of them."""

from functools import cache
from typing import TYPE_CHECKING

from likewise.channels.databases.channel import Databases
from likewise.channels.effects.channel import SideEffects
from likewise.channels.files.channel import Files
from likewise.channels.opened.channel import Opened
from likewise.channels.outgoing.channel import Outgoing
from likewise.channels.streams import Exit, Stream
from likewise.core.case import Step
from likewise.core.step_kind import Tables
from likewise.judge.comparators.table import comparator_options
from likewise.steps.call.channel import Replies
from likewise.steps.call.kind import CallKind
from likewise.steps.command.kind import CommandKind
from likewise.steps.http.channel import Responses
from likewise.steps.http.kind import HttpKind

if TYPE_CHECKING:
    from likewise.suite.schema.case_keys import CaseKeys

TABLES = Tables(
    kinds=(CommandKind(), CallKind(), HttpKind()),
    channels=(
        Stream("stdout"),
        Stream("stderr"),
        Exit(),
        Files(),
        Databases(),
        Replies(),
        Responses(),
        Outgoing(),
        SideEffects(),
        Opened(),
    ),
)


@cache
def case_keys() -> "CaseKeys":
    """What a case may hold. It needs the validator, which is imported only for files."""
    from likewise.suite.schema.case_keys import CaseKeys

    return CaseKeys(TABLES, comparator_options())


def is_command_line(step: Step) -> bool:
    """Whether the step only starts its side with arguments."""
    return step.shell is None and TABLES.kind_of(step) is TABLES.kinds[0]
