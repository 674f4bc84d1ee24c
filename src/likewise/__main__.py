"""The start of the command, which must load on any system."""

import gc
import sys

from likewise import _NEEDS_WSL


def main() -> None:
    if sys.platform == "win32":
        print(_NEEDS_WSL, file=sys.stderr)
        sys.exit(2)
    gc.set_threshold(100_000)  # nearly all that is made from here on lives until the end
    from likewise.cli import main as cli

    cli.main()


if __name__ == "__main__":
    main()
