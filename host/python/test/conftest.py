from collections.abc import Iterator
from pathlib import Path

import pytest

import cairn


@pytest.fixture
def store(tmp_path: Path) -> str:
    return f"file:{tmp_path}/store"


@pytest.fixture
def backend(store: str) -> Iterator[cairn.Backend]:
    with cairn.open(store) as opened:
        yield opened
