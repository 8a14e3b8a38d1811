"""What the native module returns and raises."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from cairn._times import START

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


class Error(Exception):
    """Any failure of a store."""

    __module__ = "cairn"


class NotFound(Error, LookupError):
    """The store was read, and the record is not in it or is outside the Reader's scope."""

    __module__ = "cairn"


class Corrupted(Error):
    """Damage could have changed the answer."""

    __module__ = "cairn"


class IOError(Error, OSError):
    """Anything else: a bad config, an absent or unreadable store, a full disk, a misused handle."""

    __module__ = "cairn"


class Record(NamedTuple):
    """The state of one thing at one step. `time` and `epoch` are seconds since 1970, UTC."""

    id: str
    step: int
    time: int
    payload: bytes
    epoch: int = 0

    @property
    def datetime(self) -> datetime:
        """`time`, in UTC."""
        return START + timedelta(seconds=self.time)

    def array(self, dtype: "DTypeLike") -> "NDArray[Any]":
        """The payload as a flat NumPy array, which shares its memory and so is read-only."""
        import numpy

        return numpy.frombuffer(self.payload, dtype)

    def __repr__(self) -> str:
        payload = f"<{memoryview(self.payload).nbytes} bytes>"
        return f"Record(id={self.id!r}, step={self.step}, time={self.time}, payload={payload}, epoch={self.epoch})"


class Entry(NamedTuple):
    """A version in a listing, with the size of its payload."""

    id: str
    step: int
    time: int
    epoch: int
    bytes: int
