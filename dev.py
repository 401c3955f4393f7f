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

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"].get(task, [])
    requirements = ROOT / "requirements.txt"
    digest = hashlib.sha256(requirements.read_bytes() + repr(extras).encode()).hexdigest()
    stamp = VENV / f"ready-{digest[:12]}"
    if stamp.exists() and PYTHON.exists():
        return True
    print(f"Installing into {VENV} ...", file=sys.stderr)
    pip = [str(PYTHON), "-m", "pip"]
    has_pip = PYTHON.exists() and subprocess.call([*pip, "--version"], stdout=subprocess.DEVNULL) == 0
    if not has_pip:
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip_install = [*pip, "install", "--quiet", "--disable-pip-version-check"]
    required = ["-r", str(requirements)]
    if task not in OPTIONAL:
        required += extras
    if subprocess.call([*pip_install, *required], stdout=sys.stderr) != 0:
        return False
    if task in OPTIONAL:
        for package in extras:
            subprocess.call([*pip_install, "--only-binary", ":all:", package], stdout=sys.stderr)
    stamp.touch()
    return True


def wait_for(command: list[str]) -> int:
    """Run a command to its end, and return its exit status.

    Ctrl+C reaches the command too. It is left to the command, which needs time to keep unsaved work.
    """
    signal.signal(signal.SIGINT, lambda *_: None)  # The command would inherit SIG_IGN, but not a handler.
    return subprocess.call(command)


def main(words: list[str]) -> int:
    """Install what the task that the first word names needs, run it, and return its exit status."""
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
