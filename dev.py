"""Run, test or measure Ledgelab from a checkout. It needs only Python, and makes .venv on first use.

python dev.py run [LEVEL or COMMAND ...]
python dev.py test [PYTEST OPTIONS]
python dev.py bench [OPTIONS]
python dev.py pictures
python dev.py --version
"""

import hashlib
import os
import runpy
import signal
import subprocess
import sys
import venv
from pathlib import Path

# Python 2 cannot read the next line, and so shows it in its error.
TOO_OLD: str = "Ledgelab needs Python 3.11 or later"
if sys.version_info < (3, 11):  # noqa: UP036
    print(f"{TOO_OLD}, and this is {sys.version.split()[0]}.", file=sys.stderr)
    sys.exit(2)

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# What each task starts. One that shares its name with an extra in pyproject.toml gets that installed too.
TASKS = {
    "run": [str(ROOT / "main.py")],
    "test": ["-m", "pytest", "-n", "auto"],
    "bench": ["-m", "benchmarks"],
    "pictures": ["-m", "screenshots.make"],
}
# The benchmarks still run without their peers, so a platform with no wheel for one is no error.
OPTIONAL = ("bench",)


def install(task: str) -> bool:
    """Bring .venv up to date with what a task needs, unless a stamp shows that it already is."""
    import tomllib  # late, since older Pythons lack it

    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    requirements, wanted = ROOT / "requirements.txt", extras.get(task, [])
    stamp = VENV / f"ready-{hashlib.sha256(requirements.read_bytes() + repr(wanted).encode()).hexdigest()[:12]}"
    if stamp.exists() and PYTHON.exists():
        return True
    print(f"Installing into {VENV} ...", file=sys.stderr)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if not PYTHON.exists() or subprocess.call([*pip[:3], "--version"], stdout=subprocess.DEVNULL):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    optional = wanted if task in OPTIONAL else []
    if subprocess.call([*pip, "-r", str(requirements), *([] if optional else wanted)], stdout=sys.stderr):
        return False
    for package in optional:
        subprocess.call([*pip, "--only-binary", ":all:", package], stdout=sys.stderr)
    stamp.touch()
    return True


def wait_for(command: list[str]) -> int:
    """Run a command to its end, and return its exit status.

    Ctrl+C reaches the command too. It is left to the command, which needs time to keep unsaved work.
    """
    signal.signal(signal.SIGINT, lambda *_: None)  # The command would inherit SIG_IGN, but not a handler.
    return subprocess.call(command)


def main(words: list[str]) -> int:
    if words == ["--version"]:
        print("ledgelab", runpy.run_path(str(ROOT / "sandbox" / "version.py"))["VERSION"])
        return 0
    if not words or words[0] not in TASKS:
        print(__doc__, file=sys.stderr)
        return 0 if words[:1] in (["-h"], ["--help"]) else 2
    task, *rest = words
    if not install(task):
        print("The dependencies could not be installed; pip's message is above.", file=sys.stderr)
        return 2
    command = [str(PYTHON), *TASKS[task], *rest]
    if task != "run":
        os.chdir(ROOT)
    if os.name != "nt":  # Take its place, so that a signal reaches the command itself.
        os.execv(PYTHON, command)
    return wait_for(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
