"""Writing the description, or the reason why there is none, to stdout."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from .finding import describe
from .loading import Unusable, load


def _finish(out: int, folder: str, work: Callable[[], Any]) -> NoReturn:
    """Writes what `work` gives, and ends at once: no handler or thread of the program gets to go on."""
    try:
        sys.setprofile(None)
        os.chdir(folder)  # trying a value may write a file
        report = work()
    except Unusable as error:
        report = {"failure": str(error)}
    except SystemExit as error:
        report = {"failure": f"it exited ({error.code}); the parser must be reachable without running the program"}
    except BaseException as error:
        report = {"failure": " ".join(f"{type(error).__name__}: {error}".split())}
        if isinstance(error, ModuleNotFoundError):
            report["failure"] += "; check interpreter under [generate]"
    with open(out, "w") as file:
        file.write("\n" + json.dumps(report).encode().hex())  # in hex, so that no path in it is rewritten
    os._exit(0)


def main() -> None:
    root, target, *folders = sys.argv[1:]
    finish = partial(_finish, os.dup(1), os.getcwd())
    os.dup2(2, 1)
    finish(lambda: describe(load(root, target, folders), finish))
