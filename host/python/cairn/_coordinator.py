"""Saving a whole simulation, and restarting it on any number of ranks."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from cairn import _native

if TYPE_CHECKING:
    from cairn._native import _Buffer, _Id, _Time


class Keep(NamedTuple):
    """Which complete snapshots stay: the last few, and the latest of so many hours, days and months."""

    last: int = 0
    hourly: int = 0
    daily: int = 0
    monthly: int = 0


class Resumed(NamedTuple):
    """Where a run goes on from: its next step is `step + 1`. `epoch` and `ranks` are of the run that saved it."""

    step: int
    time: int
    fresh: bool
    epoch: int
    ranks: int


class StepOutcome(NamedTuple):
    """`requested` means that the save answered `request_save`, so a job that was warned may now stop."""

    saved: bool
    requested: bool


class Coordinator:
    """Add what has state, restore once, report each step. A `with` block that runs to its end calls `finish`.

    The options override the config's `save` and `restore` sections. With several ranks, `maximum` gives each the
    largest of all their values, and every rank makes the same calls, this one included.
    """

    def __init__(
        self,
        store: str | os.PathLike[str],
        *,
        schedule: _native.Schedule | None = None,
        keep: Keep | None = None,
        durability: Literal["strict", "relaxed"] | None = None,
        restore_step: int | None = None,
        restore_time: "_Time | None" = None,
        start_fresh: bool | None = None,
        rank: int = 0,
        size: int = 1,
        maximum: Callable[[int], int] | None = None,
    ) -> None:
        if restore_step is not None and restore_time is not None:
            raise ValueError("give restore_step or restore_time, not both")
        if not isinstance(schedule, _native.Schedule | None):
            raise TypeError(f"a schedule comes from cairn.schedules, not {schedule!r}")
        if keep is not None and not (isinstance(keep, Keep) and min(keep) >= 0):
            raise ValueError(f"keep is a cairn.Keep of counts, such as Keep(last=3), not {keep!r}")
        overrides = {
            "schedule": schedule,
            "keep": keep,
            "durability": durability,
            "restore_step": restore_step,
            "restore_time": restore_time,
            "start_fresh": start_fresh,
        }
        self._native = _native.Coordinator(os.fsencode(store), rank, size, maximum, overrides)

    def add(self, id: "_Id", array: "_Buffer") -> None:
        """Save and restore an array in place. Update it in place too: `array[:] = ...`, not `array = ...`."""
        self._native.add_memory(id, array)

    def add_functions(self, id: "_Id", save: Callable[[], "_Buffer"], restore: Callable[[bytes], object]) -> None:
        """Save what `save` returns, and hand it to `restore`."""
        self._native.add_functions(id, save, restore)

    def add_bmi(self, id: "_Id", model: Any) -> None:
        """Save and restore an initialized BMI model that has ngen's serialization variables."""
        from cairn._bmi import Adapter

        self._native.add_bmi(id, Adapter(model))

    def restore(self, step: int = 0, time: "_Time" = 0) -> Resumed:
        """Give every participant its saved state. The arguments are where a fresh run begins."""
        return Resumed(*self._native.restore(step, time))

    def step(self, step: int, time: "_Time") -> StepOutcome:
        """Report the step just reached, and save if the schedule says so."""
        return StepOutcome(*self._native.step(step, time))

    def save(self, step: int, time: "_Time") -> None:
        """Save now, whatever the schedule."""
        self._native.save(step, time)

    def request_save(self) -> bool:
        """Ask every rank to save at the next step, from any thread. False unless the schedule has `manual`."""
        return self._native.request_save()

    def finish(self) -> None:
        """Save the last step if the schedule wants that, and make every save durable."""
        self._native.finish()

    def close(self) -> None:
        """Let go of the store and the participants, and save nothing."""
        self._native.close()

    def __enter__(self) -> "Coordinator":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self.finish()
        finally:
            self.close()
