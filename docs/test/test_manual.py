"""Builds and runs the manual's examples as a reader would, against an installation.

The smallest backend is checked in conformance/test, and the h5py program in plugins/hdf5/test.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy
import pytest

import cairn

PROJECT = Path(__file__).parents[2]
BUILD = Path(os.environ["CAIRN_BUILD"])
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in PROJECT.glob("docs/*.md"))]
# For a small machine with no network, perhaps as root.
MPIRUN = (
    "mpirun --allow-run-as-root --oversubscribe --bind-to none "
    "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
)


def blocks(page: str, language: str) -> list[str]:
    found = re.findall(r"^```(\w*)\n(.*?)^```", (PROJECT / page).read_text(), re.DOTALL | re.MULTILINE)
    return [text for kind, text in found if kind == language]


def shell(script: str, **variables: object) -> str:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.check_output(["bash", "-ec", script], env=environment, text=True)


def need(*programs: str) -> None:
    if os.environ.get("CI") != "true" and not all(map(shutil.which, programs)):
        pytest.skip(f"it needs {programs}")


@pytest.fixture(autouse=True)
def in_a_folder_with_the_readmes_config(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("run.json").write_text(*blocks("README.md", "json"))


@pytest.fixture(scope="module")
def home(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Has an installation in `cairn`."""
    folder = tmp_path_factory.mktemp("home")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "cairn"], check=True)
    return folder


def test_no_program_is_without_a_test() -> None:
    kinds = ("c", "cpp", "fortran", "python", "cmake")
    assert {(Path(page).stem, kind) for page in PAGES for kind in kinds if blocks(page, kind)} == {
        ("README", "cpp"),
        *(("engines", kind) for kind in ("c", "cpp", "fortran")),
        ("hdf5", "python"),
        ("contract", "cpp"),
        ("install", "cmake"),
        ("python", "python"),
        ("writing-a-plugin", "cpp"),
    }


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page: str) -> None:
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", (PROJECT / page).read_text()):
        target = (PROJECT / page).parent / name if name else PROJECT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "json")])
def test_configs_load_and_listings_are_as_shown(page: str) -> None:
    for text in blocks(page, "json"):
        if '"backend"' in text:
            Path("run.json").write_text(text.replace("{{scratch}}", "scratch"))
            shell("cairn check run.json", CYCLE="00")
        else:
            shown = json.loads(text)
            with cairn.open("file:listed") as backend, backend.writer(epoch=shown["epoch"]) as writer:
                writer.write(shown["id"], shown["step"], shown["time"], bytes(shown["bytes"]))
            assert shell("cairn ls file:listed --json") == text


def commands_of(page: str) -> list[str]:
    return re.findall(r"^cairn .*", "".join(blocks(page, "sh")), re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)])
def test_commands_run(page: str) -> None:
    for store in ("run.json", "file:spool", "ngsr:run/0.ngsr"):
        with cairn.Coordinator(store) as run:
            run.add("soil", bytearray(8))
            run.save(1, 3600)
    if "ngsr:" in "".join(commands_of(page)):
        shutil.rmtree("checkpoints")
    # A folder stands in for the bucket, whose own tests have a server.
    shell("\n".join(commands_of(page)).replace("s3://", "file:"))


def test_run_has_each_command_that_is_named() -> None:
    named = set(re.findall(r"\./run ([a-z-]+)", "".join((PROJECT / page).read_text() for page in PAGES)))
    assert named and named <= set(re.findall(r"^  ([a-z-]+)", shell(f"'{PROJECT}/run' help"), re.MULTILINE))


def test_bmi_check_prints_what_is_shown() -> None:
    ((command, printed),) = [text.split("\n", 1) for text in blocks("docs/engines.md", "")]
    Path("build").symlink_to(BUILD)
    assert shell(command.removeprefix("$ ")) == printed


def test_the_engines_build_and_restore_each_others_snapshots(home: Path) -> None:
    need("gfortran", "pkg-config")
    for kind, ending in (("cpp", "cpp"), ("c", "c"), ("fortran", "f90")):
        Path(f"engine.{ending}").write_text(blocks("docs/engines.md", kind)[0])
    shell(*blocks("docs/install.md", "sh"), PREFIX=home / "cairn")

    for first in ("cpp", "c", "fortran"):
        shell(f"rm -rf checkpoints; ./engine-{first}")
        saved = shell("cairn ls run.json")
        shell("./engine-cpp; ./engine-c; ./engine-fortran")
        assert shell("cairn ls run.json") == saved
        soil = numpy.zeros(400, "float32")
        with cairn.Coordinator("run.json") as run:
            run.add("soil", soil)
            assert run.restore()[:2] == (48, cairn.parse_timestamp("2015-12-03"))
        assert (soil == 48).all()


def test_the_contracts_program_restores_its_record(home: Path) -> None:
    Path("engine.cpp").write_text(*blocks("docs/contract.md", "cpp"))
    build = [line for line in blocks("docs/install.md", "sh")[0].splitlines() if line.startswith(("export", "c++"))]
    shell("\n".join([*build, "./engine-cpp"]), PREFIX=home / "cairn")


def test_the_readmes_engine_restarts_on_fewer_ranks(home: Path) -> None:
    need("mpirun", "mpicxx")
    Path("readme.inc").write_text(*blocks("README.md", "cpp"))
    _, ranks = blocks("docs/engines.md", "cpp")
    Path("ranks.inc").write_text(ranks)
    shutil.copy(Path(__file__).with_name("engine.cpp.in"), "engine.cpp")
    # The page's other block, FetchContent, is what release-check does.
    find_package, _ = blocks("docs/install.md", "cmake")
    Path("CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.25)
        project(engine C CXX)
        add_executable(engine engine.cpp "{PROJECT}/examples/demo/bucket.c")
        include_directories(. "{PROJECT}/examples/demo" "{PROJECT}/host/src")
        {find_package}""")
    shell("cmake -B build && cmake --build build", CXX="mpicxx", CMAKE_PREFIX_PATH=home / "cairn")
    assert shell(f"{MPIRUN} -n 3 build/engine 2; {MPIRUN} -n 2 build/engine 4").split() == ["1", "2", "3", "4"]


def test_the_python_page_runs_and_restarts_on_fewer_ranks() -> None:
    need("mpirun")
    if os.environ.get("CI") != "true":
        pytest.importorskip("mpi4py")
    *alone, together = blocks("docs/python.md", "python")
    subprocess.run([sys.executable, "-c", "\n".join(alone)], check=True)

    start = "import cairn, numpy\nids, states = list(map(str, range(1000))), numpy.zeros((1000, 2))\n"
    Path("ranks.py").write_text(start + together)
    shell(f'for ranks in 3 2; do {MPIRUN} -n $ranks "$PYTHON" ranks.py; done', PYTHON=sys.executable)
    restored = numpy.zeros((1000, 2))
    with cairn.open("file:basin") as backend:
        backend.reader().fill_latest(map(str, range(1000)), restored)
    assert (restored == 2).all()


def test_the_plugin_guide_ends_with_a_store_that_works(home: Path) -> None:
    start, check, use = blocks("docs/writing-a-plugin.md", "sh")
    # conformance/test runs every check on the template, so a few will do here.
    script = start.replace("ctest", "ctest --show-only") + "sed -i '/^set(name/s/sqlite/mystore/' CMakeLists.txt\n"
    script += check.rstrip() + " --filter fields\n" + use
    assert shell(script, HOME=home).endswith("\nhello\n")
