"""Carries the values of ngen's serialization protocol to and from a Python BMI model, in NumPy arrays."""

from typing import Any

import numpy
from numpy.typing import NDArray


class Adapter:
    """The memory that the library lends lasts for one call, so the model sees only copies of it."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def units(self, name: str) -> Any:
        return self._model.get_var_units(name)

    def get(self, name: str, memory: memoryview) -> None:
        values: Any = _copy(name, memory)
        returned = self._model.get_value(name, values)
        # BMI has the model fill the array and return it, and some only return one of their own.
        if returned is not None:
            values = numpy.asarray(returned, numpy.int64) if name.endswith("_size") else returned
        state = memoryview(values).tobytes()
        if len(state) != len(memory):
            raise ValueError(f"the model gave {len(state)} bytes, where {len(memory)} are expected")
        memory[:] = state

    def set(self, name: str, memory: memoryview) -> None:
        self._model.set_value(name, _copy(name, memory))


def _copy(name: str, memory: memoryview) -> NDArray[Any]:
    return numpy.frombuffer(bytearray(memory), "uint8" if name.endswith("_state") else "int64")
