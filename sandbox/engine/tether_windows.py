"""Tying a program's life to Ledgelab's on Windows, with a job object."""

import ctypes
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from ctypes import wintypes

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_PROCESS_ALL_ACCESS = 0x1FFFFF
_JOB_OBJECT_EXTENDED_LIMIT_INFORMATION = 9
_JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = wintypes.HANDLE
_kernel.OpenProcess.restype = wintypes.HANDLE


class _BasicLimits(ctypes.Structure):
    """Windows' JOBOBJECT_BASIC_LIMIT_INFORMATION."""

    _fields_ = (
        ("PerProcessUserTimeLimit", ctypes.c_int64),
        ("PerJobUserTimeLimit", ctypes.c_int64),
        ("LimitFlags", wintypes.DWORD),
        ("MinimumWorkingSetSize", ctypes.c_size_t),
        ("MaximumWorkingSetSize", ctypes.c_size_t),
        ("ActiveProcessLimit", wintypes.DWORD),
        ("Affinity", ctypes.c_size_t),
        ("PriorityClass", wintypes.DWORD),
        ("SchedulingClass", wintypes.DWORD),
    )


class _ExtendedLimits(ctypes.Structure):
    """Windows' JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (
        ("BasicLimitInformation", _BasicLimits),
        ("IoInfo", ctypes.c_uint64 * 6),
        ("ProcessMemoryLimit", ctypes.c_size_t),
        ("JobMemoryLimit", ctypes.c_size_t),
        ("PeakProcessMemoryUsed", ctypes.c_size_t),
        ("PeakJobMemoryUsed", ctypes.c_size_t),
    )


@contextmanager
def tethered(words: Sequence[str], environment: Mapping[str, str], log: int) -> Iterator[subprocess.Popen[bytes]]:
    """Run a program in a job, which Windows kills when the block or Ledgelab ends and so closes its handle."""
    with ExitStack() as stack:
        job = _owned(stack, _kernel.CreateJobObjectW(None, None))
        limits = _ExtendedLimits()
        limits.BasicLimitInformation.LimitFlags = _JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        kind = _JOB_OBJECT_EXTENDED_LIMIT_INFORMATION
        _checked(_kernel.SetInformationJobObject(job, kind, ctypes.byref(limits), ctypes.sizeof(limits)))
        # It is held still until it is in the job, so that no child of its own escapes. Ctrl+C is left to Ledgelab.
        flags = _CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        child = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment, creationflags=flags
        )
        stack.enter_context(child)
        stack.callback(child.kill)
        stack.callback(_kernel.TerminateJobObject, job, 1)
        process = _owned(stack, _kernel.OpenProcess(_PROCESS_ALL_ACCESS, False, child.pid))
        _checked(_kernel.AssignProcessToJobObject(job, process))
        ctypes.WinDLL("ntdll").NtResumeProcess(process)
        yield child


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def _owned(stack: ExitStack, result: int | None) -> wintypes.HANDLE:
    handle = wintypes.HANDLE(_checked(result))
    stack.callback(_kernel.CloseHandle, handle)
    return handle
