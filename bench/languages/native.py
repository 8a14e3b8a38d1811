import sys
import time
from array import array

import numpy

import cairn

saving, store, count, words = sys.argv[1] == "save", sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
ids = [f"cat-{at}:cfe" for at in range(count)]
# In memory from malloc, as in the other languages: NumPy's own would be in huge pages.
states = numpy.frombuffer(memoryview(array("q", [-1]) * (count * words)), "int64").reshape(count, words)
expected = numpy.arange(count * words).reshape(count, words)
if saving:
    states[:] = expected
rows = list(states)

start = time.perf_counter()
with cairn.open(store) as backend:
    if saving:
        with backend.writer() as writer:
            for id, row in zip(ids, rows, strict=True):
                writer.write(id, 1, 3600, row)
    else:
        with backend.reader() as reader:
            for id, row in zip(ids, rows, strict=True):
                reader.find_latest(id, out=row)
print(time.perf_counter() - start)
assert (states == expected).all()
