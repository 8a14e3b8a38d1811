"""state.py save|restore STORE ID: saves an array as ID, or prints what ID holds."""

import sys
from array import array

import cairn

action, store, id = sys.argv[1:]
with cairn.open(store) as backend:
    if action == "save":
        with backend.writer() as writer:
            writer.write(id, 24, "2015-12-02", array("d", [1.5, 2.25, 3.125]))
    else:
        with backend.reader() as reader:
            record = reader.find_latest(id)
        print(record.step, record.time, *(f"{value:.3f}" for value in array("d", record.payload)))
