"""Times Python beside sqlite3 and py-lmdb, and each language beside C++. Every job is a fresh process."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).parent
ACTIONS = ("save", "restore")
STYLES = ("batch", "array", "call", "event")
SHAPES = {"small": ("100000", "125"), "large": ("200", "131072")}
Command = Callable[[str, str, str], list[str | Path]]


def race(title: str, names: list[str], command: Command, rounds: int) -> None:
    """Prints each one's median, and that as a multiple of the first one's."""
    times = defaultdict(list)
    for turn in range(rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            with tempfile.TemporaryDirectory(prefix="cairn-languages-") as folder:
                for action in ACTIONS:
                    times[name, action].append(float(subprocess.check_output(command(name, action, folder))))
    medians = {job: statistics.median(seconds) for job, seconds in times.items()}
    for action in ACTIONS:
        first = medians[names[0], action]
        cells = [
            f"{name} {medians[name, action] * 1e3:6.1f} ms ({medians[name, action] / first:.2f}x)" for name in names
        ]
        print(f"{title:6}{action:8}", "  ".join(cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of the built programs")
    parser.add_argument("--jobs", nargs="+", choices=[*STYLES, *SHAPES], default=[*STYLES, *SHAPES])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--records", nargs=2, default=["100000", "1000"], metavar=("COUNT", "BYTES"), help="of a style")
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads would spin on a core after the import.
    languages = {name: [arguments.programs / f"bench-languages-{name}"] for name in ("cpp", "c", "fortran")}
    languages["python"] = [sys.executable, HERE / "native.py"]

    def run(job: str) -> None:
        def peer(name: str, action: str, folder: str) -> list[str | Path]:
            return [sys.executable, HERE / "peers.py", action, folder, name, job, *arguments.records]

        def language(name: str, action: str, folder: str) -> list[str | Path]:
            return [*languages[name], action, f"file:{folder}/store", *SHAPES[job]]

        if job in STYLES:
            race(job, ["cairn", "lmdb", "sqlite3"], peer, arguments.rounds)
        else:
            race(job, list(languages), language, arguments.rounds)

    for job in arguments.jobs:
        run(job)


if __name__ == "__main__":
    main()
