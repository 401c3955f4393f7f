"""What verifying a real Godot game costs: CPU time, the wait for a first result, and memory."""

import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from benchmarks.report import Line, as_multiple, best_of, seconds
from sandbox.engine.project import Project
from sandbox.formats.home import cache_folder

_MAIN = Path(__file__).resolve().parents[1] / "main.py"
_SAMPLE_EVERY = 0.05  # seconds
_FIRST_RESULT_SECONDS = 10
_MOST_MEGABYTES = 1000
_SECOND_RUN_SHARE = 0.333


@dataclass
class _Usage:
    """What a command and all its processes have used so far."""

    cpu_by_process: dict[int, float]
    megabytes: float = 0.0  # at the most, all at once


def measure_whole_game(folder: Path) -> Iterator[Line]:
    """Verify a game from nothing but its imported copy, and then again with the proofs that this kept."""
    command = [sys.executable, str(_MAIN), "verify", str(folder)]
    run = partial(subprocess.run, command, capture_output=True)
    _import(folder)

    def first_run() -> float:
        _forget_all_but_the_import()
        return seconds(run)

    first, second = best_of(3, first_run, partial(seconds, run))
    yield Line(f"Verify the game, {folder.name}", f"{first:.1f} s")
    yield as_multiple("Again, with nothing changed", f"{second:.1f} s", second / first, _SECOND_RUN_SHARE)


def _import(folder: Path) -> None:
    Project.of_folder(folder, None).runnable(lambda news: None)


def _forget_all_but_the_import() -> None:
    for folder in cache_folder().iterdir():
        if folder.name != "projects":
            shutil.rmtree(folder)


def measure_verifying(scene: Path) -> Iterator[Line]:
    """Verify a level once, after its project has been imported."""
    command = [sys.executable, str(_MAIN), "verify", str(scene)]
    _import(scene.parent)
    usage = _Usage({})
    began = time.perf_counter()
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        sampler = threading.Thread(target=_sample, args=(process, usage))
        sampler.start()
        result_times = [time.perf_counter() - began for line in process.stdout if line.startswith("verified: ")]
    sampler.join()
    took = time.perf_counter() - began
    cpu = sum(usage.cpu_by_process.values())
    yield Line(f"Verify, {scene.name}", f"{len(result_times)} markers in {took:.1f} s, {cpu:.1f} s of CPU")
    if result_times:
        first = result_times[0]
        yield Line(
            "Its first result", f"{first:.1f} s", f"{_FIRST_RESULT_SECONDS} s", first <= _FIRST_RESULT_SECONDS
        )
    memory = usage.megabytes
    yield Line("Its memory, with Godot's", f"{memory:.0f} MB", f"{_MOST_MEGABYTES:,} MB", memory < _MOST_MEGABYTES)


def _sample(command: psutil.Process, usage: _Usage) -> None:
    """Note what a command and its children use, until it ends."""
    while command.is_running():
        try:
            processes = [command, *command.children(recursive=True)]
            for process in processes:
                times = process.cpu_times()
                usage.cpu_by_process[process.pid] = times.user + times.system
            usage.megabytes = max(usage.megabytes, sum(process.memory_info().rss for process in processes) / 1e6)
        except psutil.NoSuchProcess:  # One has just ended.
            pass
        time.sleep(_SAMPLE_EVERY)
