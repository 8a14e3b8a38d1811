"""Removes one sync or check at a time from a copy of the `file` plugin, and fails unless a fault test notices."""

import argparse
import filecmp
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]


class Mutant(NamedTuple):
    file: str
    old: str
    new: str
    suite: str


WRITER = "file/segment_file.cpp"
SEGMENT = "common/segment/"
CLAIMS = "common/claims.cpp"
MUTANTS = {
    "data-sync": Mutant(WRITER, "file_.sync();", "", "power-loss"),
    "first-folder-sync": Mutant(WRITER, "synced));\n        posix::sync_folder(folder_);", "synced));", "power-loss"),
    "seal-folder-sync": Mutant(WRITER, "true;\n        posix::sync_folder(folder_);", "true;", "power-loss"),
    "sync-failure": Mutant(WRITER, "sync_failed_ = true;", "", "failing-calls"),
    "synced-mark": Mutant(WRITER, "unwritten_mark_ = length;", "", "damage"),
    "parent-sync": Mutant("common/posix.cpp", "sync_folder(parent);", "", "power-loss"),
    "erase-sync": Mutant(SEGMENT + "maintenance.cpp", "!listed_before) volume_.sync();", "false) {}", "power-loss"),
    "input-check": Mutant(CLAIMS, "|| !is_there()) give_way();", ") give_way();", "races"),
    "stop-check": Mutant(CLAIMS, "!markers_.has(stop_of(claim_.output)) &&", "", "races"),
    "void-marker": Mutant(SEGMENT + "backend.cpp", "claims_.is_void(name.seed())", "false", "races"),
    "payload-check": Mutant(SEGMENT + "frame_reader.cpp", "size_)) ^ head_hash_);", "size_)) ^ 0) || true;", "damage"),
    "index-check": Mutant(SEGMENT + "table.cpp", "checksum(bytes) != check", "false", "damage"),
    "footer-check": Mutant(SEGMENT + "index.cpp", "footer.check != footer_check(footer, name)", "false", "damage"),
}


def copy_if_changed(source: str, target: str) -> None:
    """Leaves the time of an unchanged file, so that a second run builds little."""
    if not Path(target).exists() or not filecmp.cmp(source, target, shallow=False):
        shutil.copy(source, target)


def is_caught(mutant: Mutant, copy: Path, tests: Path) -> bool:
    source = copy / "plugins" / mutant.file
    original = source.read_text()
    if original.count(mutant.old) != 1:
        sys.exit(f"{mutant.file} does not have {mutant.old!r} exactly once")
    source.write_text(original.replace(mutant.old, mutant.new))
    try:
        subprocess.run(["ninja", "-C", copy / "build", "cairn-file"], check=True, stdout=subprocess.DEVNULL)
    finally:
        source.write_text(original)
    settings = {"CAIRN_PLUGIN_PATH": str(copy / "build/lib/cairn"), "CAIRN_FAULT_SUBJECT": "file"}
    command = [str(tests), f"--test-case={mutant.suite}:*", "--abort-after=1"]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    print(next((line for line in done.stdout.splitlines() if "ERROR" in line), "").partition("ERROR: ")[2][:100])
    return done.returncode != 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder that has faults-test")
    parser.add_argument("names", nargs="*", default=list(MUTANTS), help="of " + ", ".join(MUTANTS))
    arguments = parser.parse_args()

    copy = arguments.build.resolve() / "mutants"
    built = shutil.ignore_patterns(".*", "build", arguments.build.name)
    shutil.copytree(ROOT, copy, ignore=built, copy_function=copy_if_changed, dirs_exist_ok=True)
    options = ["-GNinja", "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_CXX_FLAGS=-w", "-DCAIRN_BUILD_TESTS=OFF"]
    subprocess.run(["cmake", "-S", copy, "-B", copy / "build", *options], check=True, stdout=subprocess.DEVNULL)
    missed = []
    for name in arguments.names:
        print(f"without the {name}: ", end="", flush=True)
        if not is_caught(MUTANTS[name], copy, arguments.build / "test/faults-test"):
            missed.append(name)
    print(f"not caught: {', '.join(missed)}" if missed else f"all {len(arguments.names)} were caught")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
