"""Starts the built-in probe. Usage: python -B python_probe.py serve|locate MODULE [--encode=SPEC] [FOLDER...]

Any Python can read this file, so that one that is too old for the package `python` beside it can say so.
"""

import os
import sys

_PACKAGE = "_likewise_probe"
_OLDEST = (3, 8)


def main():  # type: () -> None
    here = os.path.dirname(os.path.realpath(__file__))
    if os.path.realpath(sys.path[0]) == here:
        del sys.path[0]  # its neighbours must shadow nothing
    at_start = set(sys.modules)
    if sys.version_info[:2] < _OLDEST:
        import binascii
        import json

        report = json.dumps({"too_old": sys.version.split()[0]})
        sys.stdout.write(binascii.hexlify(report.encode()).decode())
        sys.exit(1)
    import importlib.util

    spec = importlib.util.spec_from_file_location(_PACKAGE, os.path.join(here, "python", "__init__.py"))
    assert spec
    sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
    importlib.import_module(_PACKAGE + ".serving").main(sys.argv[1:], at_start)


if __name__ == "__main__":
    main()
