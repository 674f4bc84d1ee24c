"""Copied to `sitecustomize.py`, it lists each piece of code that a Python process enters. Runs on Python 3.8 up.

A line is written at once, so none is lost to `os._exit` or a signal.
"""

import os
import sys

_FOLDER = os.path.dirname(__file__)
_OWN_TOOL_ID = 4  # one that `sys.monitoring` leaves unassigned


def _trace() -> None:
    seen = {}
    log, open_file, write, close = os.path.join(_FOLDER, "executed"), os.open, os.write, os.close
    flags, start, join = os.O_WRONLY | os.O_APPEND | os.O_CREAT, os.getcwd(), os.path.join

    def record(code):  # type: ignore[no-untyped-def]
        if id(code) not in seen:
            seen[id(code)] = code  # held, so that its id is not used again
            names = (join(start, code.co_filename), code.co_name, getattr(code, "co_qualname", ""))
            try:
                descriptor = open_file(log, flags, 0o600)
                write(descriptor, (ascii(names) + "\n").encode())
                close(descriptor)
            except OSError:
                del seen[id(code)]

    monitoring = getattr(sys, "monitoring", None)
    if monitoring:
        monitoring.use_tool_id(_OWN_TOOL_ID, "likewise")
        started = monitoring.events.PY_START
        monitoring.register_callback(_OWN_TOOL_ID, started, lambda code, _: record(code) or monitoring.DISABLE)  # type: ignore[no-untyped-call]
        monitoring.set_events(_OWN_TOOL_ID, started)
    else:
        import threading

        for install in (threading.settrace, sys.settrace):
            install(lambda frame, *_: record(frame.f_code))  # type: ignore[no-untyped-call]


def _hand_over() -> None:
    """To the `sitecustomize` that this one stands in front of."""
    sys.path[:] = [folder for folder in sys.path if folder != _FOLDER]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


if __name__ == "sitecustomize":
    _trace()
    _hand_over()
