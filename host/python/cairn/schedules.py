"""When a Coordinator saves. Combine them: `every(timedelta(hours=6)) | end_of_run()`."""

from datetime import timedelta

from cairn import _native
from cairn._native import Schedule


def every_steps(steps: int) -> Schedule:
    """Each step that reaches or passes a multiple of `steps`."""
    return _native.every_steps(steps)


def every(interval: timedelta) -> Schedule:
    """Each step that reaches or passes a boundary in simulation time. Intervals count from 1970, in UTC."""
    seconds, fraction = divmod(interval, timedelta(seconds=1))
    if fraction:
        raise ValueError("simulation time is in whole seconds")
    return _native.every_seconds(seconds)


def hourly() -> Schedule:
    return every(timedelta(hours=1))


def daily() -> Schedule:
    return every(timedelta(days=1))


def monthly() -> Schedule:
    return _native.monthly()


def end_of_run() -> Schedule:
    """At `Coordinator.finish`."""
    return _native.end_of_run()


def manual() -> Schedule:
    """The first step after `Coordinator.request_save` on any rank."""
    return _native.manual()


def wall_clock(interval: timedelta) -> Schedule:
    """The first step once this much real time has passed since the last save."""
    return _native.wall_clock(interval // timedelta(milliseconds=1))
