"""One running Godot, and the requests that its agent script answers."""

import secrets
import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from types import TracebackType
from typing import Any, NoReturn

from sandbox.engine.link import Link, Message, accept_agent
from sandbox.engine.mouse_capture import capture_mouse
from sandbox.engine.output import complaint, load_failure, plain_lines, script_errors
from sandbox.engine.process import Process, timeout
from sandbox.engine.project import Project
from sandbox.engine.run_copy import run_copy
from sandbox.engine.tick_rate import likely_rate, note_rate, noted_rate, scripts_may_set_rate
from sandbox.errors import InputError

SCRIPTS = Path(__file__).parent / "scripts"
Answer = dict[str, Any]
_RATE_WATCH = 5  # seconds of the game's time for which a script is given the chance to set the tick rate


class GodotQuit(InputError):
    """Godot ended by itself."""


class SceneChanged(InputError):
    """The scene gave way to another as it started."""


class Session:
    """A game that runs in a copy of its own, with no saves, and with one physics tick to each frame.

    `folder` is what `Project.runnable` returned. Godot is killed when the `with` block ends, however that happens.
    """

    def __init__(
        self,
        project: Project,
        folder: Path,
        player: str = "",
        mouse_scripts: Sequence[str] = (),
        has_window: bool = False,
    ) -> None:
        self.project = project
        self.player = player
        self._imported = folder
        self._mouse_scripts = mouse_scripts
        self._has_window = has_window  # A person plays it there.
        self._read_output = 0  # how much of Godot's output `new_script_errors` has seen
        self._stack = ExitStack()
        rate = noted_rate(folder, project.scene)
        self._is_rate_known = rate is not None
        self._frame_rate = rate or likely_rate(folder)
        self._scene_output = 0  # where Godot's output about the running scene begins
        self._has_started = False

    def __enter__(self) -> "Session":
        self._launch()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._stack.close()

    def start(self, plays: bool = True, **options: object) -> Answer:
        """Start the scene afresh, with any options that the agent knows. It is an error if Godot cannot load it."""
        answer = self._start_scene(plays, options)
        if not self._is_rate_known and self._settle_rate():
            answer = self._start_scene(plays, options)
        if answer["paused"]:
            self._fail("the game starts paused, and no input action resumes it")
        # A script that sets the rate a moment from now would otherwise do so in the middle of a measurement.
        return answer | self.ask("set_tick_rate", rate=self._frame_rate)

    def ask(self, do: str, **request: object) -> Answer:
        """Send a request to the agent, and return its answer."""
        self.send(do, **request)
        return self.next_answer()

    def send(self, do: str, **request: object) -> None:
        """Send a request without waiting. If the game has quit, `next_answer` says so in its turn."""
        with suppress(OSError):
            self._link.send({"do": do, **request})

    def next_answer(self) -> Answer:
        """Return the answer to the oldest request that has had none."""
        reply = self._next_reply()
        rate = reply["tick_rate"]
        if self._has_started and reply["scene"] == self.project.scene and rate != self._frame_rate:
            change = f"from {self._frame_rate} to {rate}"
            self._fail(f"the game changed its tick rate {change} in play, and Ledgelab needs one steady rate")
        return self._answer_in(reply)

    def check_scripts(self) -> None:
        """Raise InputError if something of the scene could not be loaded."""
        self._check_loading()

    def script_errors(self) -> list[str]:
        """Return each error that a script of the game has had, once, with its file and line."""
        return script_errors(plain_lines(self.log()))

    def new_script_errors(self) -> list[str]:
        """Return the errors that the game's scripts have had since the last call."""
        size = self._process.output_size()
        if size == self._read_output:
            return []
        output = self._process.output(self._read_output)
        self._read_output = size
        return script_errors(plain_lines(output))

    def hang_up(self) -> None:
        """Make a request that another thread is waiting on fail at once, as if the game had quit."""
        self._link.hang_up()

    def log(self) -> str:
        """Return what Godot has printed."""
        return self._process.output()

    # Starting Godot

    def _launch(self) -> None:
        self._stack.close()
        self._has_started = False
        self._read_output = 0
        with ExitStack() as stack:
            folder = stack.enter_context(run_copy(self._imported))
            capture_mouse(folder, self._mouse_scripts)
            self._process = stack.enter_context(Process())
            self._link = Link(stack.enter_context(self._connect(folder)), timeout())
            # The agent waits here, before any script of the game has run.
            saves = Path(self._receive()["user_folder"]).resolve()
            if not saves.is_relative_to(self._process.home):
                cause = f"this Godot keeps a game's saves in {saves} whatever it is told, so the game was not run"
                raise InputError(f"{self.project.godot}: {cause}; give Godot's own program, and not a launcher")
            self._scene_output = self._process.output_size()
            self._exchange({"do": "boot"})
            if self._has_window:
                self._exchange({"do": "listen"})
            self._stack = stack.pop_all()

    def _connect(self, folder: Path) -> socket.socket:
        token = secrets.token_hex(16)
        deadline = time.monotonic() + timeout()

        def is_starting() -> bool:
            return self._process.wait(0) is None and time.monotonic() < deadline

        with socket.create_server(("127.0.0.1", 0)) as server:
            display = "--disable-vsync" if self._has_window else "--headless"
            words = [self.project.godot, display, "--path", str(folder), "--fixed-fps", str(self._frame_rate)]
            words += ["-s", str(SCRIPTS / "agent.gd"), "--", str(server.getsockname()[1]), token]
            self._process.start(words)
            connection = accept_agent(server, token.encode(), is_starting)
        if not connection:
            is_running = self._process.wait(0) is None
            self._fail("Godot hung as it started" if is_running else "Godot quit as it started")
        return connection

    # Starting the scene

    def _start_scene(self, plays: bool, options: Message) -> Answer:
        if self._has_started:
            self._scene_output = self._process.output_size()
        self._has_started = True
        request = {"do": "start", "scene": self.project.scene, "player": self.player, "plays": plays}
        reply = self._exchange(request | options)
        self._check_loading()
        return self._answer_in(reply)

    def _settle_rate(self) -> bool:
        """Find the scene's true tick rate. Return whether Godot had to be started again."""
        frames = 0
        if scripts_may_set_rate(self._imported):
            frames = _RATE_WATCH * self._frame_rate
        rate = self._answer_in(self._exchange({"do": "watch_tick_rate", "frames": frames}))["tick_rate"]
        note_rate(self._imported, self.project.scene, rate)
        self._is_rate_known = True
        if rate == self._frame_rate and not frames:
            return False
        self._frame_rate = rate
        self._launch()
        return True

    def _check_loading(self) -> None:
        if failure := load_failure(plain_lines(self._process.output(self._scene_output))):
            raise InputError(f"{self.project.path}: {failure}")

    # Talking

    def _exchange(self, request: Message) -> Message:
        try:
            self._link.send(request)
        except OSError:
            self._fail("the game quit", GodotQuit)
        return self._next_reply()

    def _next_reply(self) -> Message:
        reply = self._receive()
        while "answer" not in reply:  # The others are signs of life.
            reply = self._receive()
        return reply

    def _receive(self) -> Message:
        try:
            return self._link.receive()
        except TimeoutError:
            self._fail(f"Godot hung, and gave no sign of life for {timeout():g} s")
        except OSError:
            self._fail("the game quit", GodotQuit)

    def _answer_in(self, reply: Message) -> Answer:
        answer: Answer | None = reply["answer"]
        if answer is None:
            self._fail("Ledgelab's own script failed in Godot")
        if "error" in answer:
            self._fail(answer["error"], SceneChanged if answer.get("has_changed") else InputError)
        return answer

    def _fail(self, cause: str, kind: type[InputError] = InputError) -> NoReturn:
        log = self.log()
        if len(plain_lines(log)) > 1:  # The first line is Godot's name and version.
            cause += f"; Godot said: {complaint(log)}"
        raise kind(f"{self.project.path}: {cause}")
