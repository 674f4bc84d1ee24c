"""What one side printed and left, for a case that has no differences to show."""

import io

from likewise.channels.effects.differences import unusual_effects
from likewise.channels.outgoing.differences import line_of
from likewise.core.content import Blob, Content, open_content, read_content
from likewise.core.observation import Database, Observation
from likewise.core.text import counted, exit_text, to_text
from likewise.explain.spelling import key_to, spelt
from likewise.report.terminal.printer import Printer

_MOST_KEYED_LINES = 10_000


def print_observation(printer: Printer, observation: Observation) -> None:
    for number, step in enumerate(observation.steps):
        of_step = f" of step {number}" if len(observation.steps) > 1 else ""
        for name, content in (("stdout", step.stdout), ("stderr", step.stderr)):
            if content:
                printer.line((f"  {name}{of_step}", "bold"))
                _print_content(printer, content)
        if step.response:
            printer.line((f"  response{of_step}: {step.response.status}", "bold"))
            _print_message(printer, step.response.headers, step.response.body)
            if step.response.surplus:
                printer.line(("  past the reply's end", "bold"))
                _print_content(printer, step.response.surplus)
            continue
        if step.result:
            printer.line((f"  result{of_step}", "bold"))
            _print_content(printer, step.result + b"\n" if isinstance(step.result, bytes) else step.result)
            continue
        printer.line((f"  step {number}: " if of_step else "  ", "bold"), (_ending(step.exit), "bold"))
    for sent in observation.outgoing:
        of_step = f" of step {sent.step}" if len(observation.steps) > 1 else ""
        printer.line((f"  outgoing{of_step}: ", "bold"), line_of(sent))
        _print_message(printer, sent.headers, sent.input)
    if observation.log:
        printer.line(("  the end of the server's log", "bold"), " (not compared)")
        _print_content(printer, observation.log)
    for path, entry in sorted(observation.opened.items()) + sorted(observation.files.items()):
        if path in observation.databases:
            _print_database(printer, path, observation.databases[path])
        elif entry.kind == "link":
            printer.line((f"  link {path}", "bold"), f" -> {to_text(read_content(entry.content))}")
        elif path in observation.opened and "/" not in path:
            printer.line((f"  {path}", "bold"), " (opened)")
            _print_content(printer, entry.content)
        elif "/" in path:
            printer.line((f"  {entry.kind} {path}", "bold"), f" (mode {entry.mode:o})")
            _print_content(printer, entry.content)
    for path in sorted(observation.databases.keys() - observation.files.keys()):
        _print_database(printer, path, observation.databases[path])


def print_effects(printer: Printer, ref: Observation, port: Observation) -> None:
    """The reference's effects, and the port's if they are others."""
    old, new = unusual_effects(ref), unusual_effects(port)
    sides = {"the reference": old, "the port": new} if old != new else {"the reference": old} if old else {}
    for side, lines in sides.items():
        printer.line(f"  the effects of {side}:")
        for line in lines or ["none"]:
            printer.line(f"    {line}")
        printer.gap()


def _print_database(printer: Printer, path: str, database: Database) -> None:
    printer.line((f"  database {path}", "bold"), " (never connected to)" if database.unused else "")
    for name, table in database.tables.items():
        printer.line(f"    {name}: {table.fault or counted(len(table.rows) + table.rows_left_out, 'row')}")


def _ending(status: int | None) -> str:
    if status is None:
        return "cut off"
    return f"exit {status}" if status >= 0 else exit_text(status)


def _print_message(printer: Printer, headers: tuple[str, ...], body: Content) -> None:
    for header in headers:
        printer.line(f"    {header}")
    _print_content(printer, body)


def _print_content(printer: Printer, content: Content) -> None:
    if isinstance(content, Blob) and not content.path:
        printer.line((f"    {counted(len(content), 'byte')}, too large to have been kept", "dim"))
    elif b"\0" in read_content(content, 8192):
        printer.line((f"    {counted(len(content), 'byte')} of binary data", "dim"))
    else:
        line, marked = "\n", list[str]()
        with io.TextIOWrapper(open_content(content), "utf-8", "surrogateescape", newline="\n") as file:
            for line in file:
                printer.line("    | ", text := spelt(" ", line.removesuffix("\n")).text)
                if "⟨" in text and len(marked) < _MOST_KEYED_LINES:
                    marked.append(text)
        if key := key_to(marked):
            printer.line((f"    {key}", "dim"))
        if not line.endswith("\n"):
            printer.line(("    no newline at the end", "dim"))
