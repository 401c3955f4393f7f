"""One running Godot, and the requests that its agent script answers."""

import json
import secrets
import socket
import struct
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Any, NoReturn

from sandbox.engine.project import Project, complaint, launch, patience
from sandbox.errors import InputError

SCRIPTS = Path(__file__).parent / "scripts"
Answer = dict[str, Any]
_LENGTH = struct.Struct("<I")


class GodotQuit(InputError):
    """Godot ended by itself."""


class Session:
    """Godot is killed when the `with` block ends, however that comes about."""

    def __init__(self, project: Project, folder: Path, player: str = "") -> None:
        self.project, self.player, self._folder, self._stack = project, player, folder, ExitStack()

    def __enter__(self) -> "Session":
        with ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            self._log, token = home / "log", secrets.token_hex(16)
            server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            words = [
                self.project.godot,
                "--headless",
                "--path",
                str(self._folder),
                "--fixed-fps",
                str(self.project.tick_rate),
            ]
            words += ["-s", str(SCRIPTS / "agent.gd"), "--", str(server.getsockname()[1]), token]
            with open(self._log, "ab") as log:
                self._process = launch(words, home, log.fileno())
            stack.callback(self._process.communicate)
            stack.callback(self._process.kill)
            self._socket = stack.enter_context(self._accept(server))
            if self._receive().get("token") != token:
                self._fail("another program answered in Godot's place")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._stack.close()

    def _accept(self, server: socket.socket) -> socket.socket:
        server.settimeout(0.1)
        deadline = time.monotonic() + patience()
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                link = server.accept()[0]
            except TimeoutError:
                continue
            link.settimeout(patience())
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return link
        return self._fail(
            "Godot quit as it started" if self._process.poll() is not None else "Godot hung as it started"
        )

    def start(self, plays: bool = True) -> Answer:
        """The scene, afresh. A script that fails as it starts is an error."""
        answer = self.ask("start", scene=self.project.scene, player=self.player, plays=plays)
        if answer["paused"]:
            self._fail("the game starts paused, and no input action resumes it")
        return answer

    def check_scripts(self) -> None:
        if "SCRIPT ERROR" in self.log():
            self._fail("a script failed")

    def log(self) -> str:
        with open(self._log, errors="replace") as file:
            return file.read(1 << 20)

    def ask(self, do: str, **request: object) -> Answer:
        data = json.dumps({"do": do, **request}).encode()
        try:
            self._socket.sendall(_LENGTH.pack(len(data)) + data)
        except OSError:
            self._fail("the game quit", GodotQuit)
        while "answer" not in (message := self._receive()):
            pass
        answer: Answer | None = message["answer"]
        if answer is None or "error" in answer:
            self._fail(answer["error"] if answer else "Ledgelab's own script failed in Godot")
        return answer

    def _receive(self) -> Answer:
        found: Answer = json.loads(self._bytes(_LENGTH.unpack(self._bytes(_LENGTH.size))[0]))
        return found

    def _bytes(self, count: int) -> bytes:
        data = bytearray()
        while len(data) < count:
            try:
                more = self._socket.recv(count - len(data))
            except TimeoutError:
                self._fail(f"Godot hung, and gave no sign of life for {patience():g} s")
            except OSError:
                more = b""
            if not more:
                self._fail("the game quit", GodotQuit)
            data += more
        return bytes(data)

    def _fail(self, cause: str, kind: type[InputError] = InputError) -> NoReturn:
        log = self.log()
        said = f"; Godot said: {complaint(log)}" if len(log.strip().splitlines()) > 1 else ""
        raise kind(f"{self.project.path}: {cause}{said}")
