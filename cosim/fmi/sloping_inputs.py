"""Lets the inputs of a Model Exchange FMU move along straight lines while our solver works."""

from ctypes import Array, c_double

from cosim.fmi.model import Call


class SlopingInputs:
    """Stands in for the call that sets the time, and sets the inputs for that time too."""

    def __init__(self, clock: c_double, set_time: Call, values: Array[c_double], put: Call) -> None:
        """`put` sets the inputs to `values`."""
        self._clock, self._set_time, self._values, self._put = clock, set_time, values, put
        self._since = 0.0
        self._lines: list[tuple[float, float]] = []

    def tilt(self, time: float, slopes: list[float]) -> None:
        """Let the inputs leave their `values` at `time`. Without any slope, they are left alone."""
        self._since = time
        self._lines = [*zip(self._values, slopes, strict=True)] if any(slopes) else []

    @property
    def are_moving(self) -> bool:
        """Whether any has a slope."""
        return bool(self._lines)

    def set_time(self) -> int:
        """Give the FMU the clock's time, and the inputs at that time."""
        if (status := self._set_time()) or not self._lines:
            return status
        elapsed = self._clock.value - self._since
        self._values[:] = [value + slope * elapsed for value, slope in self._lines]
        return self._put()
