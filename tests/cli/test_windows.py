"""What Windows does differently: its clipboard, its code pages, and Ctrl+C. These tests run on every system."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pygame
import pytest
from helpers.files import write
from helpers.scenes import ROOT

from sandbox.view import clipboard
from sandbox.view.text_entry import TextEdit

PATHS = ["C:\\levels\\yard.json", "C:\\Users\\Zoë\\关卡 \U0001f600.map", "Ā"]


@pytest.fixture
def windows_clipboard(monkeypatch):
    """Stands in for CF_UNICODETEXT, whose bytes pygame neither converts nor ends with a whole zero."""
    memory = SimpleNamespace(data=b"")

    def put(kind, data):
        memory.data = data + b"\0"

    scrap = SimpleNamespace(init=lambda: None, put=put, get=lambda kind: memory.data)
    monkeypatch.setattr(pygame, "scrap", scrap)
    monkeypatch.setattr(clipboard, "sys", SimpleNamespace(platform="win32"))
    return memory


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("leftovers", [b"", b"\0", b"old text"])
def test_text_from_another_windows_program_is_pasted_whole(windows_clipboard, path, leftovers):
    windows_clipboard.data = f"{path}\0".encode("utf-16-le") + leftovers
    field = TextEdit("file", "", commit=print)
    field.press(pygame.K_v, "v", shift=False, command=True)
    assert field.text == path


@pytest.mark.parametrize("path", PATHS)
def test_another_windows_program_can_read_what_was_copied(windows_clipboard, path):
    TextEdit("file", path, commit=print).press(pygame.K_c, "c", shift=False, command=True)
    assert windows_clipboard.data.startswith(f"{path}\0".encode("utf-16-le"))


def test_names_that_a_pipes_code_page_lacks_can_still_be_told_apart():
    markers = [{"name": "é金", "position": [0, 50, 0]}, {"name": "é銀", "position": [0, 60, 0]}]
    level = write("a.json", json.dumps({"format": 1, "bodies": [{"box": [4, 1, 4]}], "markers": markers}))
    words = [sys.executable, ROOT / "main.py", "reach", level, "--jobs", "1"]
    done = subprocess.run(words, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    printed = done.stdout.decode("cp1252")
    assert done.returncode == 1
    assert "é\\u91d1 at" in printed
    assert "é\\u9280 at" in printed


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal to a process group")
def test_dev_py_lets_its_command_finish_after_ctrl_c():
    command = """
import os, signal, sys, time
try:
    os.killpg(0, signal.SIGINT)
    time.sleep(60)
except KeyboardInterrupt:
    time.sleep(0.5)  # An interrupted subprocess.call kills its child after a quarter of a second.
    sys.exit(7)
"""
    starter = f"import dev, sys; sys.exit(dev.wait_for([sys.executable, '-c', {command!r}]))"
    assert subprocess.call([sys.executable, "-c", starter], cwd=ROOT, start_new_session=True) == 7
