"""Say at once if the versions in constraints.txt have no build for this Python or this machine."""

import platform
import sys


def fault(python, system, machine, kernel):
    """Return the reason why the install would fail, or None. Kernel version 23 is macOS 14."""
    if system == "Darwin" and machine != "arm64":
        return (
            "Intel Macs are not supported: PyTorch no longer has builds for them. "
            "On Apple Silicon, use a Python built for arm64."
        )
    if system == "Windows" and machine != "AMD64":
        return "On Windows, only x86-64 is supported."
    if system == "Darwin" and int(kernel.split(".")[0]) < 23:
        return "macOS 14 or later is needed: the pinned PyTorch has no build for older ones."
    if not (3, 11) <= python <= (3, 14):
        return (
            f"Python 3.11 to 3.14 is needed, not {python[0]}.{python[1]}. "
            "Remove .venv if it is there, and name another: make train PYTHON=python3.13"
        )
    return None


if __name__ == "__main__":
    sys.exit(fault(sys.version_info[:2], platform.system(), platform.machine(), platform.release()))
