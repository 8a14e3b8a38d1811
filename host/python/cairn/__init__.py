"""Checkpoint storage for simulations.

with cairn.open("file:checkpoints") as backend:
    with backend.writer() as writer:
        writer.write("cat-7:cfe", 24, "2015-12-02", state)
    with backend.reader() as reader:
        state = reader.find_latest("cat-7:cfe").payload
"""

import os

from cairn import _native, schedules
from cairn._coordinator import Coordinator, Keep, Resumed, StepOutcome
from cairn._native import (
    Backend,
    Predicate,
    Reader,
    Schedule,
    Writer,
    all_of,
    any_of,
    at_position,
    contains_segment,
    exact_id,
    not_fn,
    parse_timestamp,
    primary_prefix,
    starts_with,
)
from cairn._values import Corrupted, Entry, Error, NotFound, Record
from cairn._values import IOError as IOError

__version__ = _native.version

# `open` and `IOError` are left out, so that `import *` hides no built-in name.
__all__ = [
    "Backend",
    "Coordinator",
    "Corrupted",
    "Entry",
    "Error",
    "Keep",
    "NotFound",
    "Predicate",
    "Reader",
    "Record",
    "Resumed",
    "Schedule",
    "StepOutcome",
    "Writer",
    "all_of",
    "any_of",
    "at_position",
    "contains_segment",
    "exact_id",
    "not_fn",
    "parse_timestamp",
    "primary_prefix",
    "schedules",
    "starts_with",
]


def open(store: str | os.PathLike[str], *, read_only: bool = False) -> Backend:
    """Open a config file, or PLUGIN:PATH such as "file:checkpoints". Nothing is created until the first Writer."""
    return _native.open(os.fsencode(store), read_only)
