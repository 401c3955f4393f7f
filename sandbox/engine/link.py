"""The connection to the agent script, over the loopback address."""

import json
import secrets
import selectors
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any

Message = dict[str, Any]
_LENGTH = struct.Struct("<I")
_LOOK_EVERY = 0.05  # seconds
_MOST_CALLERS = 64  # that have yet to give the token. The oldest makes way for a new one.


def accept_agent(server: socket.socket, token: bytes, keep_waiting: Callable[[], bool]) -> socket.socket | None:
    """Return the first connection that begins with the token. All others are ignored, and none holds this up."""
    greetings: dict[socket.socket, bytes] = {}
    server.setblocking(False)
    with selectors.DefaultSelector() as selector:

        def hang_up(caller: socket.socket) -> None:
            selector.unregister(caller)
            del greetings[caller]
            caller.close()

        selector.register(server, selectors.EVENT_READ)
        try:
            while keep_waiting():
                ready = {key.fileobj for key, _ in selector.select(_LOOK_EVERY)}
                for caller in [caller for caller in greetings if caller in ready]:
                    more = _received(caller, len(token) - len(greetings[caller]))
                    greetings[caller] += more
                    if secrets.compare_digest(greetings[caller], token):
                        del greetings[caller]
                        return caller
                    if not more or len(greetings[caller]) == len(token):
                        hang_up(caller)
                if server in ready:
                    with suppress(OSError):  # The caller has already gone.
                        caller = server.accept()[0]
                        caller.setblocking(False)
                        selector.register(caller, selectors.EVENT_READ)
                        greetings[caller] = b""
                if len(greetings) > _MOST_CALLERS:
                    hang_up(next(iter(greetings)))
        finally:
            for caller in list(greetings):
                hang_up(caller)
    return None


def _received(caller: socket.socket, count: int) -> bytes:
    try:
        return caller.recv(count)
    except OSError:
        return b""


class Link:
    """Carries JSON messages, each after its length. Silence raises TimeoutError, and an end another OSError."""

    def __init__(self, connection: socket.socket, timeout: float) -> None:
        self._connection = connection
        connection.settimeout(timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, message: Message) -> None:
        data = json.dumps(message).encode()
        self._connection.sendall(_LENGTH.pack(len(data)) + data)

    def receive(self) -> Message:
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size))
        message: Message = json.loads(self._read(length), strict=False)  # Godot leaves control codes as they are.
        return message

    def hang_up(self) -> None:
        """End the connection, which wakes any thread that waits to receive."""
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def _read(self, count: int) -> bytes:
        data = bytearray()
        while len(data) < count:
            more = self._connection.recv(count - len(data))
            if not more:
                raise ConnectionResetError
            data += more
        return bytes(data)
