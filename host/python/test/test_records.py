import array
import gc
import os
import pickle
import random
import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import numpy
import pandas
import pytest

import cairn


def save(backend: cairn.Backend, id: Any, step: Any, time: Any, payload: Any) -> cairn.Record:
    with backend.writer("relaxed") as writer:
        writer.write(id, step, time, payload)
    return backend.reader().find_latest(id)


def test_each_lookup_gives_every_field(backend: cairn.Backend) -> None:
    with backend.writer(epoch=77) as writer:
        writer.write("a", 1, 3600, b"one")
        writer.write(id="a", step=2, time=7200, payload=b"two", epoch=88)
    with backend.reader() as reader:
        assert reader.find_latest("a") == cairn.Record("a", 2, 7200, b"two", 88)
        first = reader.find_at_step("a", 1)
        assert first == reader.find_at_simulation_timestamp("a", "1970-01-01 01:00") == ("a", 1, 3600, b"one", 77)
    assert first.datetime == datetime(1970, 1, 1, 1, tzinfo=UTC)
    assert pickle.loads(pickle.dumps(first)) == first


@pytest.mark.parametrize("plugin", ["file", "ngsr"])
def test_batches_of_any_sizes_match_single_lookups(plugin: str, tmp_path: Path) -> None:
    chance = random.Random(1)
    sizes = [0, 1, 16383, 16384, 3 << 20, 17 << 20, *[16_000] * 400, *(chance.randrange(2000) for _ in range(700))]
    records = [cairn.Record(f"id-{at}", at, -at, chance.randbytes(size), 5) for at, size in enumerate(sizes)]
    with cairn.open(f"{plugin}:{tmp_path}/store") as backend, backend.writer() as writer:
        writer.write_many(records)
    chance.shuffle(records)
    with cairn.open(f"{plugin}:{tmp_path}/store", read_only=True) as backend, backend.reader() as reader:
        assert reader.find_latest_many(record.id for record in records) == records
        assert [reader.find_latest(record.id) for record in records] == records
        assert reader.find_latest_many(["x", records[0].id, "y"], missing_ok=True) == [None, records[0], None]
        with pytest.raises(cairn.NotFound, match="'x'"):
            reader.find_latest_many([records[0].id, "x"])
        with pytest.raises(TypeError, match="list of ids"):
            reader.find_latest_many("id-1")


def test_a_batch_fills_the_rows_of_an_array(backend: cairn.Backend) -> None:
    ids, states = [str(at) for at in range(600)], numpy.arange(1800.0).reshape(600, 3)
    with backend.writer(epoch=9) as writer:
        writer.write_many((id, int(id), 0, state) for id, state in zip(ids, states, strict=True))
    reader, out = backend.reader(), numpy.zeros((600, 3))
    assert reader.fill_latest(ids[::-1], out) == [(id, int(id), 0, 9, 24) for id in ids[::-1]]
    assert (out == states[::-1]).all() and gc.isenabled()
    with pytest.raises(ValueError, match="one row"):
        reader.fill_latest(ids[:300], out)
    with pytest.raises(cairn.IOError, match="24 bytes"):
        reader.fill_latest(ids, numpy.zeros((600, 3), "float32"))
    with pytest.raises(cairn.NotFound):
        reader.fill_latest(["x"], out[:1])


def test_a_generator_may_reuse_its_array(backend: cairn.Backend) -> None:
    def states() -> Iterator[tuple[str, int, int, Any]]:
        state = numpy.zeros(1, "uint8")
        for at in range(3):
            state[0] = at
            yield str(at), 0, 0, state

    with backend.writer() as writer:
        writer.write_many(states())
    assert [record.payload for record in backend.reader().find_latest_many(["0", "1", "2"])] == [b"\0", b"\1", b"\2"]


GRID = numpy.arange(12.0).reshape(3, 4)


@pytest.mark.parametrize(
    "payload", [GRID, GRID.T, GRID[::2, 1:], numpy.float32(2), numpy.ones(2, [("O", "i2")]), array.array("i", [1, 2])]
)
def test_arrays_are_saved_in_c_order(backend: cairn.Backend, payload: Any) -> None:
    assert save(backend, "a", numpy.int16(1), 0, payload).payload == payload.tobytes()


def test_a_lookup_fills_an_array_of_the_right_size_only(backend: cairn.Backend) -> None:
    assert (save(backend, "a", 4, 0, GRID).array(float) == GRID.ravel()).all()
    reader, out, small = backend.reader(), numpy.zeros((3, 4)), numpy.zeros(11)
    assert reader.find_latest("a", out=out).step == 4
    assert (out == GRID).all()
    with pytest.raises(cairn.IOError, match="96 bytes.* 88"):
        reader.find_latest("a", out=small)
    assert not small.any()
    with pytest.raises(ValueError, match="C order"):
        reader.find_latest("a", out=out.T)
    with pytest.raises(TypeError, match="read-only"):
        reader.find_latest("a", out=bytes(96))


@pytest.mark.parametrize(
    "time",
    [
        1448928000,
        1448928000.0,
        numpy.int64(1448928000),
        "2015-12-01",
        date(2015, 12, 1),
        datetime(2015, 12, 1),
        datetime(2015, 11, 30, 18, tzinfo=timezone(timedelta(hours=-6))),
        numpy.datetime64("2015-12-01"),
        numpy.datetime64("2015-12-01T00:00", "ns"),
        pandas.Timestamp("2015-12-01"),
    ],
)
def test_every_kind_of_time_means_the_same(backend: cairn.Backend, time: Any) -> None:
    assert save(backend, "a", 0, time, b"").time == 1448928000


@pytest.mark.parametrize(
    ("record", "error"),
    [
        ((7, 0, 0, b""), TypeError),
        (("a", 0.5, 0, b""), TypeError),
        (("a", 2**63, 0, b""), OverflowError),
        (("a", 0, "2015120106", b""), ValueError),
        (("a", 0, "2015-02-30", b""), ValueError),
        (("a", 0, 0.5, b""), ValueError),
        (("a", 0, datetime(2015, 1, 1, microsecond=1), b""), ValueError),
        (("a", 0, numpy.datetime64("NaT"), b""), ValueError),
        (("a", 0, 0, "text"), TypeError),
        (("a", 0, 0, numpy.array([{}])), TypeError),
        (("a", 0, 0, numpy.ma.masked_equal([1, 2], 1)), TypeError),  # type: ignore[no-untyped-call]
        (("a", 0, 0), TypeError),
        (("a" * 65536, 0, 0, b""), cairn.IOError),
    ],
)
@pytest.mark.parametrize("batched", [False, True])
def test_a_refused_record_fails_the_commit(backend: cairn.Backend, record: Any, error: Any, batched: bool) -> None:
    writer = backend.writer()
    writer.write("good", 0, 0, b"")
    with pytest.raises(error):
        writer.write_many([record]) if batched else writer.write(*record)
    with pytest.raises(cairn.IOError):
        writer.commit()
    assert backend.list() == []


def test_an_exception_discards_the_event_and_a_dropped_writer_is_reported(backend: cairn.Backend) -> None:
    with pytest.raises(ZeroDivisionError), backend.writer() as writer:
        writer.write("a", 0, 0, b"")
        raise ZeroDivisionError
    backend.finalize()
    backend.writer().write("b", 0, 0, b"")
    with pytest.raises(cairn.IOError, match="dropped"):
        backend.finalize()
    assert backend.list() == []


def test_any_bytes_are_an_id(backend: cairn.Backend) -> None:
    save(backend, b"\xff\0/..", 0, 0, b"stray")
    save(backend, "río", 0, 0, b"text")
    reader = backend.reader()
    assert sorted(reader.find_latest(entry.id).payload for entry in backend.list()) == [b"stray", b"text"]
    assert reader.find_latest("río".encode()).payload == b"text"


def test_pandas_takes_a_listing(backend: cairn.Backend) -> None:
    with backend.writer(epoch=9) as writer:
        writer.write_many((id, step, 60 * step, bytes(step)) for id in "ab" for step in range(4))
    table = pandas.DataFrame(backend.list(first_step=2))
    assert list(table.columns) == ["id", "step", "time", "epoch", "bytes"]
    assert table.groupby("id")["bytes"].sum().to_dict() == {"a": 5, "b": 5}
    assert backend.records("b", last_step=1) == [("b", 0, 0, b"", 9), ("b", 1, 60, b"\0", 9)]
    assert backend.list(epoch=8) == []


def test_each_kind_of_failure_has_its_exception(store: str, tmp_path: Path) -> None:
    with pytest.raises(cairn.IOError, match="no plugin 'fiel'"):
        cairn.open("fiel:x")
    with cairn.open(store) as backend:
        assert not backend.exists()
        with pytest.raises(OSError, match=str(tmp_path)):
            backend.reader().find_latest("a")
        save(backend, "a", 0, 0, b"precious state")
        with pytest.raises(cairn.NotFound):
            backend.reader().find_latest("b")
    with pytest.raises(cairn.IOError, match="closed"):
        backend.reader()
    for file in (tmp_path / "store").iterdir():
        file.write_bytes(file.read_bytes().replace(b"precious", b"specious"))
    with pytest.raises(cairn.Corrupted):
        cairn.open(store).reader().find_latest_many(["a"], missing_ok=True)


def test_scopes(backend: cairn.Backend) -> None:
    ids = ["cat-1:cfe", "cat-1.0:pet", "cat-10:cfe"]
    for id in ids:
        save(backend, id, 0, 0, b"")

    def seen(scope: Any) -> list[int]:
        return [at for at, found in enumerate(backend.reader(scope).find_latest_many(ids, missing_ok=True)) if found]

    assert seen("cat-1:cfe") == seen(cairn.exact_id("cat-1:cfe")) == [0]
    assert seen(cairn.primary_prefix("cat-1")) == [0, 1]
    assert seen(cairn.starts_with("cat-1") & ~cairn.contains_segment("pet")) == [0, 2]
    assert seen(cairn.at_position(1, "0") | (lambda id: "10" in id)) == [1, 2]
    assert cairn.any_of("a", "b")("b") and not cairn.all_of("a", "b")("b")


def test_what_a_scope_raises_is_never_taken_for_absence(backend: cairn.Backend) -> None:
    save(backend, "a", 0, 0, b"")
    with pytest.raises(cairn.IOError, match="ZeroDivisionError") as raised:
        backend.reader(lambda id: 1 // 0).find_latest_many(["a"], missing_ok=True)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    with pytest.raises(SystemExit):
        backend.reader(lambda id: sys.exit()).find_latest("a")
    reader: cairn.Reader = backend.reader(lambda id: reader.close())
    with pytest.raises(cairn.IOError, match="in use"):
        reader.find_latest("a")
    reader.close()


def test_the_gil_is_released_while_the_library_waits(tmp_path: Path) -> None:
    # Each end of a pipe waits for the other, so with the GIL held this would never end.
    os.mkfifo(tmp_path / "run.json")
    script = """if True:
        import cairn, pathlib, threading
        config = '{"backend": {"plugin": "memory"}}'
        threading.Timer(0.1, pathlib.Path("run.json").write_text, [config]).start()
        cairn.open("run.json").writer().commit()
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=60)


def test_threads_share_a_backend_and_may_be_running_at_exit(store: str) -> None:
    script = """if True:
        import cairn, sys, threading
        backend, rounds = cairn.open(sys.argv[1]), threading.Semaphore(0)
        def save(step):
            with backend.writer("relaxed") as writer:
                writer.write("a", step, 0, bytes([step]) * 50_000)
        def read():
            while True:
                record = backend.reader(lambda id: True).find_latest("a")
                assert record.payload == bytes([record.step]) * 50_000
                rounds.release()
        save(0)
        for _ in range(3):
            threading.Thread(target=read, daemon=True).start()
        for step in range(100):
            save(step)
            rounds.acquire()
    """
    done = subprocess.run([sys.executable, "-c", script, store], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


def test_calls_leak_no_references(backend: cairn.Backend) -> None:
    id, payload = "".join(["a", "b"]), bytearray(8)
    before = sys.getrefcount(id), sys.getrefcount(payload), sys.getallocatedblocks()
    for step in range(2000):
        save(backend, id, step, "2015-12-01", payload)
        backend.reader(id).find_latest(id, out=payload)
        backend.reader().find_latest_many([id, "absent"], missing_ok=True)
    assert (sys.getrefcount(id), sys.getrefcount(payload)) == before[:2]
    assert sys.getallocatedblocks() < before[2] + 1000
