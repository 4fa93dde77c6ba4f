"""Takes back a step in which a signal has jumped, where all the FMUs can really go back."""

from cosim.errors import SimulationError
from cosim.fmi.model import State
from cosim.simulation.coupling.blocks import Blocks
from cosim.simulation.coupling.switches import Switches


class FalseStateError(SimulationError):
    """An FMU has claimed to go back, and then took the same step differently."""


class Rollback:
    """Saving costs more than a cheap step, so it is only for the repeat of a run that had jumps."""

    def __init__(self, blocks: Blocks, switches: Switches) -> None:
        self._blocks, self._switches = blocks, switches

    def step(self, now: float, end: float, notable: float) -> bool:
        """Take and complete a step, unless it has a jump that shorter ones are to find."""
        blocks, values = self._blocks, self._blocks.values
        states = [member.model.instance.save() for member in blocks.members]
        before = values.tobytes(), [(x.clock, x.inputs.values.tobytes()) for x in blocks.members]
        try:
            self._step(now, end)
            jumps = [x for x in blocks.sampled if x.jumps_to(values[x.slot], end - now, notable)]
            if blocks.stopped or not any(self._switches.is_vague(x, now, end) for x in jumps):
                return True
            if not all(state.is_saved for state in states):
                return True
            after = values.tobytes()
            self._load(states, *before)
            self._step(now, end)
            if values.tobytes() != after:
                raise FalseStateError("an FMU does not go back to the state that it has saved")
            self._load(states, *before)
            self._switches.expect(now, end)
            return False
        finally:
            for state in states:
                state.free()

    def _step(self, now: float, end: float) -> None:
        for member in self._blocks.members:
            member.step(end)
        self._blocks.complete(end, end - now)

    def _load(self, states: list[State], row: bytes, members: list[tuple[float, bytes]]) -> None:
        blocks = self._blocks
        blocks.values.cast("B")[:] = row
        for signal in blocks.ramps.signals:
            signal.value = blocks.values[signal.slot]
        for member, state, (clock, inputs) in zip(blocks.members, states, members, strict=True):
            state.load()
            member.inputs.values.cast("B")[:] = inputs
            member.clock, member.has_news = clock, True
