"""What requests cost beside a bare client loop on the same two servers. Usage: services.py [NAME...]"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import Figure, Job, main, ratio, suite_job

REQUESTS = 1000
# About the quickest server that Python has, so that little of the time is the server's.
SERVER = """
import http.server, json, os, sys

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.dumps({"path": self.path, "ok": True}, sort_keys=sys.argv[1] == "port").encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

server = http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""
LOOP = f"""
import http.client, json, subprocess, sys

def replies(side):
    streams = {{"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}}
    with subprocess.Popen([sys.executable, "server.py", side], env={{"PORT": "0"}}, **streams) as server:
        try:
            client = http.client.HTTPConnection("127.0.0.1", int(server.stdout.readline()))
            for number in range({REQUESTS}):
                client.request("GET", f"/notes/{{number}}")
                reply = client.getresponse()
                yield reply.status, json.loads(reply.read())
        finally:
            server.terminate()

print(sum(old == new for old, new in zip(list(replies("ref")), list(replies("port")))))
"""


def requests(folder: Path) -> Iterator[Figure]:
    steps = "".join(f"      - {{http: GET /notes/{number}}}\n" for number in range(REQUESTS))
    job = suite_job(folder, [], [], f"cases:\n  - id: notes\n    steps:\n{steps}", {"same": 1})
    commands = {side: json.dumps([sys.executable, "server.py", side]) for side in ("ref", "port")}
    config = "".join(f"[{side}]\nserve = {{ command = {command} }}\n" for side, command in commands.items())
    for name, text in {"likewise.toml": config, "server.py": SERVER, "loop.py": LOOP}.items():
        (folder / name).write_text(text)
    loop = Job([sys.executable, "loop.py"], folder, lambda done: done.stdout == f"{REQUESTS}\n")
    yield ratio(f"{REQUESTS:,} requests a side, against a bare client loop", job, loop, most=3, rounds=5)


if __name__ == "__main__":
    main(requests)
