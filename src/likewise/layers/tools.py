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
    """It runs in the config's folder and the caller's environment. Words that name files there become absolute."""
    argv = [anchored(word.replace("{root}", str(folder)), folder) for word in words]
    return Helper((*argv, *map(str, arguments)), str(folder), dict(os.environ), timeout)


def failure_of(output: HelperOutput) -> str | None:
    """It follows the command's name in a sentence, and ends with the last line of its stderr."""
    last_line = to_text(output.stderr).strip().rpartition("\n")[2][:_LONGEST_QUOTE]
    return output.failure and output.failure + f": {last_line}" * bool(last_line)


def printed_object(output: HelperOutput) -> dict[str, Any]:
    """The JSON object on its stdout. Raises ValueError, with words that follow the command's name."""
    if failure := failure_of(output):
        raise ValueError(failure)
    try:
        value = json.loads(output.stdout)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"did not print JSON: {error}") from None
    if not isinstance(value, dict):
        raise ValueError("did not print a JSON object")
    return value
