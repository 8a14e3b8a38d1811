"""Runs clang-tidy on each source of a build, and fails on any finding.

Most of clang-tidy's time goes on headers, so the sources of one target are first checked as one unit. Only if
that fails, perhaps because two files use the same private name, are they checked one by one; that verdict is final.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
Flags = tuple[str, ...]
Groups = dict[tuple[str, Flags], list[Path]]


def sources_of(file: Path, build: Path) -> list[Path]:
    """The file itself or, for one that CMake made for a unity build, those that it includes."""
    if file.is_relative_to(build) and file.parent.name == "Unity":
        return [Path(name).resolve() for name in re.findall(r'#include "(.+)"', file.read_text())]
    return [file]


def read_groups(build: Path, within: list[Path]) -> Groups:
    """Each of the project's C and C++ sources once, under its target and its flags."""
    groups: Groups = defaultdict(list)
    seen: set[Path] = set()
    for entry in json.loads((build / "compile_commands.json").read_text()):
        for file in sources_of(Path(entry["file"]).resolve(), build):
            wanted = any(file.is_relative_to(place) for place in within) and not file.is_relative_to(build)
            if not wanted or file in seen or file.suffix not in (".c", ".cpp"):
                continue
            seen.add(file)
            words = shlex.split(entry["command"])
            output = words.index("-o")
            target = words[output + 1].partition(".dir/")[0]
            flags = [word for word in words[1:output] if not word.startswith("-O")]
            groups[target, ("-xc" if file.suffix == ".c" else "-xc++", *flags)].append(file)
    return groups


def findings(file: Path, flags: Flags) -> str:
    """What clang-tidy says against `file`; empty if it passes."""
    command = ["clang-tidy-16", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(file), "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    return "" if done.returncode == 0 else f"{done.stdout}{done.stderr}clang-tidy failed on {file}\n"


def check_group(flags: Flags, files: list[Path]) -> str:
    if len(files) > 1:
        with tempfile.NamedTemporaryFile("w", suffix=files[0].suffix) as unit:
            unit.writelines(f'#include "{file}"\n' for file in files)
            unit.flush()
            together = findings(Path(unit.name), flags)
        if not together:
            return ""
        print(f"checking {len(files)} files one by one, after: {together.splitlines()[0]}", flush=True)
    return "".join(findings(file, flags) for file in files)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with compile_commands.json")
    parser.add_argument("within", type=Path, nargs="*", default=[ROOT], help="check only these files or folders")
    arguments = parser.parse_args()

    groups = read_groups(arguments.build.resolve(), [place.resolve() for place in arguments.within])
    if not groups:
        parser.error("the build has no such sources")
    largest_first = sorted(((flags, files) for (_, flags), files in groups.items()), key=lambda group: -len(group[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        report = "".join(pool.map(lambda group: check_group(*group), largest_first))
    print(report or f"clang-tidy: no findings in {sum(map(len, groups.values()))} files")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main())
