"""A request's headers and body, as they are sent."""

import hashlib
from urllib.parse import urlencode

from likewise.core.case import FormField, Request
from likewise.core.content import Content, read_content, sha256_of
from likewise.core.text import to_bytes
from likewise.observe.network.messages import Headers
from likewise.observe.network.ports import HOST_NAME

_WITH_A_BODY = ("POST", "PUT", "PATCH")


def encoded(request: Request, cookies: str) -> tuple[Headers, Content]:
    """The request's own headers replace those that would be added, but its `Cookie` joins the jar's."""
    content_type, body = _body_of(request)
    own = {name.lower(): (name, value.strip(" \t")) for name, value in request.headers.items()}
    added = {"Host": HOST_NAME, "Connection": "close", "Content-Type": content_type}
    if (body or request.method in _WITH_A_BODY) and "transfer-encoding" not in own:
        added["Content-Length"] = str(len(body))
    if cookies:
        added["Cookie"] = f"{cookies}; {own.pop('cookie')[1]}" if "cookie" in own else cookies
    headers = [(name, value) for name, value in added.items() if value and name.lower() not in own]
    return [*headers, *own.values()], body


def _body_of(request: Request) -> tuple[str, Content]:
    if request.json is not None:
        return "application/json", request.json.encode()
    if request.form is None:
        return "", request.body
    if all(field.filename is None for field in request.form):
        pairs = [(field.name, read_content(field.content)) for field in request.form]
        return "application/x-www-form-urlencoded", urlencode(pairs).encode()
    # No content holds its own hash, and both sides get the same boundary for the same files.
    hashes = "".join(sha256_of(field.content) for field in request.form if field.filename is not None)
    boundary = hashlib.sha256(hashes.encode()).hexdigest()[:32]
    parts = (
        to_bytes(f"--{boundary}\r\n{_head_of(field)}\r\n\r\n") + read_content(field.content) for field in request.form
    )
    return f"multipart/form-data; boundary={boundary}", b"\r\n".join([*parts, to_bytes(f"--{boundary}--\r\n")])


def _head_of(field: FormField) -> str:
    head = f"Content-Disposition: form-data; name={_quoted(field.name)}"
    if field.filename is None:
        return head
    return f"{head}; filename={_quoted(field.filename)}\r\nContent-Type: {field.type or 'application/octet-stream'}"


def _quoted(name: str) -> str:
    """A name as browsers write it."""
    return '"' + name.replace('"', "%22").replace("\r", "%0D").replace("\n", "%0A") + '"'
