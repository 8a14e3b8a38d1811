"""Starts the `cairn` program that a wheel carries."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores this signal, and the program would inherit that: `cairn ls | head` should end quietly.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("bin") / "cairn", ["cairn", *sys.argv[1:]])
