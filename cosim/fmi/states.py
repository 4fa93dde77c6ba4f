"""The states that a Co-Simulation FMU saves by itself."""

from ctypes import byref, c_void_p

from cosim.fmi.component import OK, WARNING, Component


class SavedState:
    """What an instance was when this was made. An FMU may claim more than it does: check it."""

    def __init__(self, component: Component) -> None:
        self._component, self._handle = component, c_void_p()
        status = component.call_if_present("GetFMUstate", byref(self._handle))
        self.is_saved = status in (OK, WARNING) and bool(self._handle)

    def load(self) -> None:
        """Put the instance back."""
        self._component.call("SetFMUstate", self._handle)

    def free(self) -> None:
        """Give its memory back, while the instance is sound."""
        if self.is_saved and self._component.is_sound:
            self._component.call_if_present("FreeFMUstate", byref(self._handle))
        self.is_saved = False
