import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

import jsonschema
import pytest

CONFIGS = Path(__file__).parents[3] / "configs"
COMMITTED = json.loads((CONFIGS / "cairn.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(COMMITTED)


def take_plugins(schema: Any) -> dict[str, Any]:
    return {plugin["title"]: plugin for plugin in schema["definitions"]["backend"].pop("allOf")}


def test_the_committed_schema_is_current() -> None:
    committed, current = json.loads(json.dumps(COMMITTED)), json.loads(subprocess.check_output(["cairn", "schema"]))
    known, built = take_plugins(committed), take_plugins(current)
    if os.environ.get("CI") != "true":  # Elsewhere a build may lack a plugin's library.
        known = {name: plugin for name, plugin in known.items() if name in built}
    assert (committed, known) == (current, built), "run ./run schema"


def test_every_bundled_config_fits_it() -> None:
    VALIDATOR.check_schema(COMMITTED)
    configs = [path for path in CONFIGS.glob("*.json") if not path.name.endswith(".schema.json")]
    assert configs
    for path in configs:
        VALIDATOR.validate(json.loads(re.sub(r"(?m)(^|\s)//.*$", "", path.read_text())))


def file(**options: Any) -> dict[str, Any]:
    return {"plugin": "file", "options": {"path": "a", **options}}


@pytest.mark.parametrize(
    ("keys", "valid"),
    [
        ({"$schema": "cairn.schema.json", "plugin_paths": ["lib"]}, True),
        ({"backend": file(compression="zstd", segment_size="1MiB", helper_thread=False)}, True),
        ({"save": {"schedule": ["hourly", "daily", "monthly", "end_of_run", "manual", {"every": "6h"}]}}, True),
        ({"save": {"schedule": {"all_of": [{"every_steps": 2}, {"any_of": [{"wall_clock": "1m"}]}]}}}, True),
        ({"save": {"durability": "relaxed", "keep": {"last": 1, "hourly": 2, "daily": 3, "monthly": 0}}}, True),
        ({"restore": {"at": "latest", "if_missing": "start_fresh", "backend": file()}}, True),
        ({"restore": {"at": {"time": "1998-03-06"}}}, True),
        ({"restore": {"at": {"step": 3}}}, True),
        ({"bakend": {}}, False),
        ({"backend": {"plugin": "file"}}, False),
        ({"backend": file(paht="a")}, False),
        ({"backend": file(compression="zip")}, False),
        ({"save": {"schedule": "weekly"}}, False),
        ({"save": {"schedule": {"every": 6}}}, False),
        ({"save": {"keep": {}}}, False),
        ({"restore": {"at": {"step": 3, "time": "1998-03-06"}}}, False),
        ({"restore": {"backend": file(paht="a")}}, False),
    ],
)
def test_the_schema_and_the_host_agree(keys: dict[str, Any], valid: bool, tmp_path: Path) -> None:
    config = {"backend": file(), **keys}
    (tmp_path / "run.json").write_text(json.dumps(config))
    assert VALIDATOR.is_valid(config) == valid
    assert subprocess.run(["cairn", "check", tmp_path / "run.json"]).returncode == (0 if valid else 2)
