"""The states that a Co-Simulation FMU saves by itself."""

from collections.abc import Callable
from ctypes import byref, c_void_p

from cosim.fmi.component import OK, WARNING, Component


class SavedState:
    """What an instance was when this was made. An FMU may claim more than it does: check it."""

    def __init__(self, component: Component, on_load: Callable[[], None] | None = None) -> None:
        self._component, self._handle, self._on_load = component, c_void_p(), on_load
        status = component.call_if_present("GetFMUstate", byref(self._handle))
        self.is_saved = status in (OK, WARNING) and bool(self._handle)

    def load(self) -> None:
        """Put the instance back."""
        self._component.call("SetFMUstate", self._handle)
        if self._on_load:
            self._on_load()

    def free(self) -> None:
        """Give its memory back, while the instance is sound."""
        if self.is_saved and self._component.is_sound:
            self._component.call_if_present("FreeFMUstate", byref(self._handle))
        self.is_saved = False
