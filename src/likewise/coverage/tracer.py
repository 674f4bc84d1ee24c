"""Copied to `sitecustomize.py`, it logs each step from line to line in the files that are listed beside it.

A row is a file's number and two lines. Below zero, a line stands for the edge of the code that starts there, and a row
that starts at zero says that a function was entered. Each is written at once, so none is lost to `os._exit` or a
signal. It runs in the reference's Python, which may be as old as 3.8.
"""
# mypy: allow-untyped-defs, allow-untyped-calls

import os
import sys

_FOLDER = os.path.dirname(__file__)
_IS_FUNCTION = 1  # CO_OPTIMIZED, which modules and the bodies of classes lack


def _trace():
    import threading
    from opcode import opmap

    with open(os.path.join(_FOLDER, "files"), "rb") as listing:
        numbers = {os.fsdecode(path): number for number, path in enumerate(listing.read().split(b"\0"))}
    returns = {code for name, code in opmap.items() if name in ("RETURN_VALUE", "RETURN_CONST")}
    log, flags = os.path.join(_FOLDER, "steps"), os.O_WRONLY | os.O_APPEND | os.O_CREAT
    # Held here, since the program may replace them, and they are gone while Python shuts down.
    open_file, write, close, real_path, join = os.open, os.write, os.close, os.path.realpath, os.path.join
    start, files, seen = os.getcwd(), {}, set()  # type: ignore[var-annotated]

    def record(row):
        try:
            descriptor = open_file(log, flags, 0o600)
            write(descriptor, b"%d %d %d\n" % row)
            close(descriptor)
            seen.add(row)
        except OSError:
            pass

    def on_call(frame, event, argument):
        code = frame.f_code
        file = files.get(code.co_filename, -1)
        if file == -1:
            try:
                file = files[code.co_filename] = numbers.get(real_path(join(start, code.co_filename)))
            except Exception:  # such as while Python shuts down
                return None
        if file is None:
            return None
        if frame.f_trace:  # a generator goes on where it was
            return frame.f_trace
        first = code.co_firstlineno
        if code.co_flags & _IS_FUNCTION and code.co_name[0] != "<" and (file, 0, first) not in seen:
            record((file, 0, first))
        last = -first

        def on_event(frame, event, argument):
            nonlocal last
            if event == "line" and frame.f_lineno:
                row, last = (file, last, frame.f_lineno), frame.f_lineno
                if row not in seen:
                    record(row)
            elif event == "return" and (file, last, -first) not in seen and code.co_code[frame.f_lasti] in returns:
                record((file, last, -first))
            return frame.f_trace

        return on_event

    threading.settrace(on_call)
    sys.settrace(on_call)


def _hand_over():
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
