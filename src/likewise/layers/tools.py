"""Running the user's own commands for a layer, under the supervisor."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from likewise.core.text import to_text
from likewise.observe.helper import Helper, HelperOutput
from likewise.programs.resolve import anchored

_LONGEST_QUOTE = 300


def tool(words: Sequence[str], folder: Path, timeout: float, *arguments: str | Path) -> Helper:
    """A command to run in the config's folder and the caller's environment, with the files that it names anchored."""
    argv = [anchored(word.replace("{root}", str(folder)), folder) for word in words]
    return Helper(argv=(*argv, *map(str, arguments)), cwd=str(folder), env=dict(os.environ), timeout=timeout)


def stdout_of(output: HelperOutput, prefix: str = "") -> bytes:
    """What a command printed. If it failed, a ValueError says how, with the last line of its stderr."""
    if not output.failure:
        return output.stdout
    last_line = to_text(output.stderr).strip().rpartition("\n")[2][:_LONGEST_QUOTE]
    raise ValueError(prefix + (f"{output.failure}: {last_line}" if last_line else output.failure))


def printed_object(output: HelperOutput) -> dict[str, Any]:
    """The JSON object that a command printed. Raises ValueError, with words that follow the command's name."""
    printed = stdout_of(output)
    try:
        value = json.loads(printed)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"did not print JSON: {error}") from None
    if not isinstance(value, dict):
        raise ValueError("did not print a JSON object")
    return value
