import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

import numpy
import pytest

import cairn
from cairn import schedules


def saved_steps(store: str, id: str) -> list[int]:
    return sorted(entry.step for entry in cairn.open(store).list(id))


def test_a_run_goes_on_from_its_last_snapshot(store: str) -> None:
    soil, notes = numpy.zeros(3), [b"dry"]

    def start(**options: Any) -> cairn.Coordinator:
        run = cairn.Coordinator(store, **options)
        run.add("soil", soil)
        run.add_functions("notes", lambda: notes[-1], notes.append)
        return run

    with pytest.raises(cairn.IOError):
        start().restore()
    schedule = schedules.every(timedelta(hours=2))
    with pytest.raises(ZeroDivisionError), start(schedule=schedule, keep=cairn.Keep(last=2), start_fresh=True) as run:
        assert run.restore(0, 0).fresh
        for step in range(1, 8):
            soil += 1
            assert run.step(step, step * 3600).saved == (step % 2 == 0)
        raise ZeroDivisionError
    assert saved_steps(store, "soil") == [4, 6]
    assert {entry.id for entry in cairn.open(store).list()} == {"soil", "notes"}

    assert start().restore()[:3] == (6, 21600, False)
    assert list(soil) == [6, 6, 6] and notes == [b"dry", b"dry"]
    assert start(restore_time="1970-01-01 04:00").restore().step == start(restore_step=4).restore().step == 4
    assert list(soil) == [4, 4, 4]


def test_schedules_combine_and_take_requests(store: str) -> None:
    both = schedules.every_steps(2) & schedules.every_steps(3)
    with cairn.Coordinator(store, schedule=both | schedules.manual() | schedules.end_of_run()) as run:
        run.add("state", bytearray(1))
        for step in range(1, 10):
            if step == 3:
                assert run.request_save()
            assert run.step(step, step).requested == (step == 3)
    assert saved_steps(store, "state") == [3, 6, 9]
    assert not run.request_save()
    with pytest.raises(cairn.Error, match="more than 0"):
        schedules.every_steps(0)


def test_starting_fresh_is_refused_where_a_config_would_refuse_it(store: str) -> None:
    with pytest.raises(cairn.IOError, match="midnight"):
        cairn.Coordinator(store + "{{date}}", start_fresh=True)


def test_a_participants_exception_is_the_cause_and_saves_nothing(store: str) -> None:
    run = cairn.Coordinator(store)
    run.add_functions("model", lambda: bytes(1 // 0), print)
    with pytest.raises(cairn.IOError, match="'model'.*ZeroDivisionError") as raised:
        run.save(1, 1)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    assert saved_steps(store, "model") == []


def test_two_ranks_save_what_one_restores(store: str) -> None:
    barrier, values = threading.Barrier(2, timeout=60), [0, 0]

    def work(rank: int) -> None:
        def maximum(value: int) -> int:
            values[rank] = value
            barrier.wait()
            largest = max(values)
            barrier.wait()
            return largest

        with cairn.Coordinator(store, rank=rank, size=2, maximum=maximum) as run:
            run.add(f"part-{rank}", bytearray([rank + 1]))
            run.step(1, 60)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, range(2)))
    parts = numpy.zeros((2, 1), "uint8")
    with cairn.Coordinator(store) as run:
        run.add("part-0", parts[0])
        run.add("part-1", parts[1])
        assert run.restore().ranks == 2
    assert parts.tolist() == [[1], [2]]


class Model:
    def __init__(self, prefix: str, state: bytes, fills: bool) -> None:
        self.prefix, self.state, self.fills = prefix + "serialization_", state, fills
        self.calls: list[str] = []

    def get_var_units(self, name: str) -> str:
        units = {"create": "ngen::trigger", "free": "ngen::trigger", "size": "bytes", "state": "ngen::opaque"}
        return units[name.removeprefix(self.prefix)]

    def get_value(self, name: str, dest: Any) -> Any:
        values = {"size": [len(self.state)], "state": numpy.frombuffer(self.state, "uint8")}
        if not self.fills:
            return values[name.removeprefix(self.prefix)]
        dest[:] = values[name.removeprefix(self.prefix)]

    def set_value(self, name: str, values: Any) -> None:
        self.calls.append(name.removeprefix(self.prefix))
        if self.calls[-1] == "state":
            self.state = values.tobytes()


@pytest.mark.parametrize(("prefix", "fills"), [("ngen::", True), ("", False)])
def test_bmi_models_of_either_dialect(store: str, prefix: str, fills: bool) -> None:
    saved, restored = Model(prefix, b"a state of some length", fills), Model(prefix, b"", fills)
    with cairn.Coordinator(store) as run:
        run.add_bmi("model", saved)
        run.save(1, 1)
    with cairn.Coordinator(store) as run:
        run.add_bmi("model", restored)
        run.restore()
    assert (saved.calls, restored.calls, restored.state) == (["create", "free"], ["size", "state"], saved.state)
