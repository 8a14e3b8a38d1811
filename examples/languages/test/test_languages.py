import subprocess
import sys
from pathlib import Path

import pytest

PROGRAMS = {
    "cpp": ["state-cpp"],
    "c": ["state-c"],
    "fortran": ["state-fortran"],
    "python": [sys.executable, str(Path(__file__).parent.with_name("state.py"))],
}


@pytest.mark.parametrize("saver", PROGRAMS)
def test_what_one_language_saves_the_others_restore(saver: str, tmp_path: Path) -> None:
    store = f"file:{tmp_path}/store"
    subprocess.run([*PROGRAMS[saver], "save", store, "río-7:cfe"], check=True)
    for program in PROGRAMS.values():
        printed = subprocess.check_output([*program, "restore", store, "río-7:cfe"], text=True)
        assert printed == "24 1449014400 1.500 2.250 3.125\n"


@pytest.mark.parametrize("language", PROGRAMS)
def test_an_absent_store_stops_the_program_and_is_named(language: str, tmp_path: Path) -> None:
    done = subprocess.run([*PROGRAMS[language], "restore", f"file:{tmp_path}/absent", "a"], capture_output=True)
    assert done.returncode == 1 and not done.stdout
    assert bytes(tmp_path / "absent") in done.stderr
