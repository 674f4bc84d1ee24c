"""A server that starts at once, and whose answers a case gives as Python in its `env`."""

import json
import sys

from support import write_files

from likewise.jobs.suites import open_suite
from likewise.run.plan import Options
from likewise.run.runner import run_cases

SERVER = r"""
import _signal, _socket, os, sys, time
side, state, JSON = sys.argv[1], {}, "Content-Type: application/json"

def reply(body="", *headers, status=200):
    body = body.encode() if isinstance(body, str) else body
    return "\r\n".join([f"HTTP/1.1 {status} X", *headers, f"Content-Length: {len(body)}", "", ""]).encode() + body

def connect(port):
    connection = _socket.socket()
    connection.connect(("127.0.0.1", int(port)))
    return connection

def post(target, body="", *headers):
    connection = connect(os.environ["PAY"].rpartition(":")[2])
    lines = [f"POST {target} HTTP/1.1", "Host: x", *headers, f"Content-Length: {len(body)}", "", body]
    connection.sendall("\r\n".join(lines).encode())
    return b"".join(iter(lambda: connection.recv(65536), b""))

def fresh():
    return os.urandom(16).hex()

exec(os.environ.get("START_" + side, ""))
exec("def answer():\n " + os.environ[side].replace("\n", "\n "))
listener = _socket.socket()
listener.bind(("127.0.0.1", int(os.environ["PORT"])))
listener.listen()
while True:
    connection, data = _socket.socket(fileno=listener._accept()[0]), b""
    try:
        while b"\r\n\r\n" not in data and (more := connection.recv(65536)):
            data += more
        if data:
            head, _, body = data.partition(b"\r\n\r\n")
            line, *lines = head.decode().split("\r\n")
            method, path, _ = line.split()
            headers = {name.lower(): value for name, value in (each.split(": ", 1) for each in lines)}
            while len(body) < int(headers.get("content-length", 0)):
                body += connection.recv(65536)
            connection.sendall(answer())
    except ConnectionError:
        pass
    connection.close()
"""


def case(ref, port=None, *, start=("", ""), **keys):
    """A case in which each side answers with its Python: an expression, or lines that return."""
    sides = {"ref": ref, "port": port or ref}
    env = {name: code if "return" in code else f"return {code}" for name, code in sides.items()}
    env |= {"START_ref": start[0], "START_port": start[1], "PAY": "{stub.pay}"}
    return ({} if "steps" in keys else {"http": "GET /"}) | keys | {"env": env | keys.get("env", {})}


def files_of(cases, serve="", config=""):
    sides = (
        f'[{side}]\nserve = {{ command = "{sys.executable} -IS server.py {side}"{serve} }}\n'
        for side in ("ref", "port")
    )
    named = [{"id": id, **keys} for id, keys in cases.items()]
    return {
        "server.py": SERVER,
        "likewise.toml": f"jobs = 1\n{config}\n{''.join(sides)}",
        "cases/cases.json": json.dumps({"cases": named}),
    }


def load(folder, cases, serve="", config=""):
    write_files(folder, files_of(cases, serve, config))
    return open_suite(folder / "likewise.toml")


def verdicts_of(suite):
    return {result.case.id: result.verdict for result in run_cases(suite, suite.cases, Options()).cases}


def summary(verdict):
    return " ".join([verdict.status, *sorted({difference.channel for difference in verdict.differences})])
