"""The audit's port that does nothing: a script that answers every request with an empty 200."""

import contextlib
import os
import socket


def serve() -> None:
    listener = socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
    while True:
        with listener.accept()[0] as connection, contextlib.suppress(ConnectionError):
            connection.recv(65536)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
            while connection.recv(65536):  # closing with input unread would reset the connection
                pass


if __name__ == "__main__":
    serve()
