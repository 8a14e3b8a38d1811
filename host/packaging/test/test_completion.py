import os
import pty
import select
import subprocess
from pathlib import Path

import pytest

SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source <(cairn completion bash)"),
    "zsh": (["zsh", "-f", "-i"], "autoload compinit; compinit -uD; source <(cairn completion zsh)"),
    "fish": (["fish", "--no-config", "-i"], "cairn completion fish | source"),
}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cairn co", ["copy", "compact", "completion"]),
        ("cairn help ver", ["verify"]),
        ("cairn get run.json a --o", ["--output"]),
        ("cairn get --step 3 ngs", ["ngsr:"]),
        ("cairn get --step ngs", []),
        ("cairn get run.json ngs", []),
        ("cairn copy run.json fi", ["file:"]),
        ("cairn check mem", []),  # The shell is left to offer the config of that name.
        ("cairn plugins mem", ["memory"]),
        ("cairn", []),
    ],
)
def test_candidates(line: str, expected: list[str], tmp_path: Path) -> None:
    (tmp_path / "memory.json").touch()
    assert subprocess.check_output(["cairn", "completion", "--line", line], cwd=tmp_path, text=True).split() == expected


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_a_command_a_store_and_an_option(shell: str, tmp_path: Path) -> None:
    subprocess.run(["cairn", "put", f"file:{tmp_path}/store", "a", "--step=7", "--time=@0"], input=b"", check=True)
    command, setup = SHELLS[shell]
    ours, theirs = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TERM": "xterm"}
    command = ["setsid", "--ctty", *command]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        try:
            os.write(ours, f"{setup}\ncairn inf\tfil\tsto\t --js\t\n".encode())
            shown = b""
            while b'"step":7' not in shown:
                assert select.select([ours], [], [], 30)[0], shown
                shown += os.read(ours, 4096)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
