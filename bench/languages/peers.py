"""save|restore FOLDER STORE STYLE COUNT BYTES: prints the seconds, from open to close, for COUNT records.

A save ends with its bytes on the device. A restore gives a list of each id's latest payload, as `bytes`.
The styles are one call for all (batch), a call per record (call), and a transaction per record (event).
The style `array` saves as `batch` does, and restores into the rows of the model's array.
"""

import random
import sqlite3
import sys
import time
from contextlib import closing

import lmdb
import numpy

import cairn

action, folder, store, style = sys.argv[1:5]
count, size = map(int, sys.argv[5:])
chance = random.Random(1)
ids = [f"cat-{at}:cfe" for at in range(count)]
payloads = [chance.randbytes(size) for _ in ids]
records = [(id, 1, 3600, payload) for id, payload in zip(ids, payloads, strict=True)]
# LMDB is spared steps, times and encoding: it maps ready keys to payloads, and so keeps no history.
keys = [id.encode() for id in ids]
pairs = list(zip(keys, payloads, strict=True))
batched = style in ("batch", "array")
states = numpy.ones((len(ids) if style == "array" else 1, size), "uint8")
rows = [row.data for row in states]


def save_cairn() -> None:
    with cairn.open(f"file:{folder}/store") as backend:
        if style == "event":
            for id, step, when, payload in records:
                with backend.writer("relaxed") as writer:
                    writer.write(id, step, when, payload)
            return
        with backend.writer() as writer:
            if batched:
                return writer.write_many(records)
            for id, step, when, payload in records:
                writer.write(id, step, when, payload)


def restore_cairn() -> list[bytes]:
    with cairn.open(f"file:{folder}/store", read_only=True) as backend:
        if style == "event":
            found = []
            for id in ids:
                with backend.reader(id) as reader:
                    found.append(reader.find_latest(id).payload)
            return found
        with backend.reader() as reader:
            if style == "array":
                reader.fill_latest(ids, states)
                return []
            if style == "batch":
                return [record.payload for record in reader.find_latest_many(ids)]
            return [reader.find_latest(id).payload for id in ids]


def save_lmdb() -> None:
    with lmdb.open(folder, map_size=1 << 34, sync=False) as environment:
        if style == "event":
            for key, payload in pairs:
                with environment.begin(write=True) as transaction:
                    transaction.put(key, payload)
        else:
            with environment.begin(write=True) as transaction:
                if batched:
                    transaction.cursor().putmulti(pairs)
                else:
                    for key, payload in pairs:
                        transaction.put(key, payload)
        environment.sync(True)


def restore_lmdb() -> list[bytes]:
    with lmdb.open(folder, readonly=True) as environment:
        if style == "event":
            found = []
            for key in keys:
                with environment.begin() as transaction:
                    found.append(transaction.get(key))
            return found
        with environment.begin(buffers=style == "array") as transaction:
            if style == "array":
                for key, row in zip(keys, rows, strict=True):
                    row[:] = transaction.get(key)
                return []
            if style == "batch":
                return [payload for _, payload in transaction.cursor().getmulti(keys)]
            return [transaction.get(key) for key in keys]


def save_sqlite3() -> None:
    insert = "INSERT INTO records VALUES (?, ?, ?, ?)"
    with closing(sqlite3.connect(f"{folder}/store.db")) as database:
        if style == "event":
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        database.execute("CREATE TABLE records (id, step, time, payload, PRIMARY KEY (id, step))")
        if batched:
            database.executemany(insert, records)
        else:
            for record in records:
                database.execute(insert, record)
                if style == "event":
                    database.commit()
        database.commit()


def restore_sqlite3() -> list[bytes]:
    with closing(sqlite3.connect(f"{folder}/store.db")) as database:
        if style == "array":
            row_of = dict(zip(ids, rows, strict=True))
            for id, payload in database.execute("SELECT id, payload FROM records ORDER BY rowid"):
                row_of[id][:] = payload
            return []
        if style == "batch":
            latest = dict(database.execute("SELECT id, payload FROM records ORDER BY rowid"))
            return [latest[id] for id in ids]
        if style == "call":
            database.execute("BEGIN")
        select = "SELECT payload FROM records WHERE id = ? ORDER BY step DESC LIMIT 1"
        return [database.execute(select, (id,)).fetchone()[0] for id in ids]


start = time.perf_counter()
restored = globals()[f"{action}_{store}"]()
print(time.perf_counter() - start)
assert action == "save" or ([bytes(row) for row in rows] if style == "array" else restored) == payloads
