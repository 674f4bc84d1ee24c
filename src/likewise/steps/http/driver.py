"""Running `http` steps: the server starts at the first, and each side has its own jars and captured values."""

import contextlib
import errno
from collections import defaultdict
from collections.abc import Iterator

from likewise.core.case import Request, Step
from likewise.core.observation import Cutoff, Response
from likewise.core.text import visible
from likewise.observe.network.headers import header_lines
from likewise.observe.network.messages import Message
from likewise.observe.processes.supervisor import EarlyEnd
from likewise.observe.side import SideRun
from likewise.steps.http.captures import captured
from likewise.steps.http.channel import Addresses
from likewise.steps.http.client import NoReply, await_rest
from likewise.steps.http.cookies import Jar
from likewise.steps.http.filling import STUB, VARIABLE, Value, filled, names_in, texts_of
from likewise.steps.http.reuse import is_reusable, resume
from likewise.steps.http.server import Server

LEFT_OUT = frozenset({"date", "server", "connection", "keep-alive", "transfer-encoding", "trailer", "content-length"})


class Requests:
    """The driver of `http` steps. It has one server for the side's own steps, and one for those `by` each side."""

    def __init__(self, run: SideRun) -> None:
        addresses = run.provisions["response"]
        assert isinstance(addresses, Addresses)
        self._run, self._addresses = run, addresses
        self._servers: dict[str | None, Server] = {}
        self._last_steps: dict[str | None, int] = {}
        self._jars = defaultdict[str, Jar](Jar)
        self._values: dict[str, Value] = {}

    def run(self, step: Step) -> None:
        assert step.request
        output, jar = self._run.supervisor.next_output(), self._jars[step.request.jar]
        request = filled(step.request, self._values | self._given_values(step.request))
        self._last_steps[step.by] = output.step
        with self._as_cutoff(step.by):
            server = self._servers.get(step.by) or self._start(step)
            reply = server.ask(request, step.timeout, jar.header_for(request.target))
            jar.take(request.target, reply.headers)
            left_out = LEFT_OUT - {"content-length"} if request.method == "HEAD" else LEFT_OUT
            headers = header_lines(reply.headers, left_out)
            output.exit, output.response = 0, Response(reply.status, headers, body=reply.body, surplus=reply.surplus)
            self._capture(request, reply)
            if step.stubs or step.http_stubs:  # what it sends out just after its reply belongs to this step
                await_rest(self._run)

    def end(self) -> None:
        for by, server in self._servers.items():
            with self._as_cutoff(by):
                if is_reusable(self._run):
                    server.set_aside()
                else:
                    server.stop()

    def close(self) -> None:
        pass

    def _start(self, step: Step) -> Server:
        server = self._servers[step.by] = Server(self._run, step, self._addresses.ports[step.by])
        if idle := resume(self._run):
            server.take_over(idle)
        else:
            server.start(step)
        server.reset(step)
        return server

    def _given_values(self, request: Request) -> dict[str, Value]:
        """The values of the request's `{env.NAME}` and `{stub.NAME}`. Raises OSError if one has none."""
        values = {}
        for name in (name for text in texts_of(request) for name in names_in(text)):
            if name.startswith(VARIABLE):
                values[name] = Value.of_text(self._variable(name))
            elif name.startswith(STUB):
                values[name] = Value.of_text(self._stub_address(name))
        return values

    def _variable(self, name: str) -> str:
        case, variable = self._run.case, name.removeprefix(VARIABLE)
        if variable not in case.secret_env + case.pass_env:
            raise OSError(errno.EINVAL, f"a request uses {{{name}}}, so the case needs secret_env: [{variable}]")
        if not self._run.setup.inherited.get(variable):
            raise OSError(errno.EINVAL, f"a request uses {{{name}}}, and {variable} is not set")
        return self._run.setup.inherited[variable]

    def _stub_address(self, name: str) -> str:
        stand_ins = self._run.provisions.get("outgoing")
        if not (stand_ins and name in stand_ins.placeholders):
            raise OSError(errno.EINVAL, f"a request uses {{{name}}}, and http_stubs has no {name.removeprefix(STUB)}")
        return stand_ins.placeholders[name]

    def _capture(self, request: Request, reply: Message) -> None:
        for name, capture in request.capture.items():
            if (value := captured(capture, reply.headers, reply.body)) is None:
                sort = "" if capture.kind == "json" else f"{capture.kind} "
                where = visible(f"{sort}{capture.source} for {{{name}}}")
                raise NoReply(f"gave a reply, of status {reply.status}, with no {where}", "uncaptured")
            self._values[name] = value
            self._addresses.offer(name, value.text)

    @contextlib.contextmanager
    def _as_cutoff(self, by: str | None) -> Iterator[None]:
        try:
            yield
        except NoReply as failure:
            said = str(self._servers[by].status) if failure.kind == "died" else ""
            cutoff = Cutoff(self._last_steps[by], failure.reason, channel="response", kind=failure.kind, said=said)
            raise EarlyEnd(cutoff) from None
