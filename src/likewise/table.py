"""The tables of step kinds and channels. Loading, observing and judging are handed these, and name none of them."""

from likewise.channels.databases.channel import Databases
from likewise.channels.files.channel import Files
from likewise.channels.streams import Exit, Stream
from likewise.core.step_kind import Tables
from likewise.steps.call.channel import Replies
from likewise.steps.call.kind import CallKind
from likewise.steps.command.kind import CommandKind

if TYPE_CHECKING:
    from likewise.suite.schema.case_keys import CaseKeys

TABLES = Tables(
    kinds=(CommandKind(), CallKind()),
    channels=(Stream("stdout"), Stream("stderr"), Exit(), Files(), Databases(), Replies()),
)


@cache
def case_keys() -> "CaseKeys":
    """What a case may hold. It needs the validator, which is imported only for files."""
    from likewise.suite.schema.case_keys import CaseKeys

    return CaseKeys(TABLES, comparator_options())
