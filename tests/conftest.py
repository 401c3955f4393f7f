import os
import signal

import pytest

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
# A shell's background job starts with Ctrl+C ignored, and so would every command that a test runs.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """No test reads or writes the user's own files."""
    monkeypatch.setenv("LEDGELAB_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def user():
    """Opens the sandbox on a level, and returns someone at its keyboard."""
    from helpers.driver import User

    from sandbox.app.display import close_display

    users = []

    def open_level(level="yard", size=(1280, 720), is_plain=True):
        users.append(User(level, size, is_plain))
        return users[-1]

    yield open_level
    for each in users:
        each.window.close()
    close_display()


@pytest.fixture
def cli(capsys):
    """Runs a command, and returns its exit status, stdout and stderr."""
    from sandbox.cli.main import main

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run
