"""What verifying a real Godot game costs: CPU time, the wait for a first result, and memory."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.report import Line

_MAIN = Path(__file__).resolve().parents[1] / "main.py"
_SAMPLE_EVERY = 0.05  # seconds
_FIRST_RESULT_SECONDS = 10
_MOST_MEGABYTES = 1000


@dataclass
class _Usage:
    """What a command and all its processes have used so far."""

    cpu_by_process: dict[int, float]
    megabytes: float = 0.0  # at the most, all at once


def measure_verifying(scene: Path) -> Iterator[Line]:
    """Verify a level once, after a run that has imported its project."""
    command = [sys.executable, str(_MAIN), "verify", str(scene)]
    subprocess.run([*command, "--seconds", "0.1"], capture_output=True)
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
