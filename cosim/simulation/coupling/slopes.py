"""Gives a plant the slopes of its inputs, once an experiment has shown that it follows them.

Many FMUs claim that, and do not. So in the first run each that does begins with a very short step
on flat inputs, and in the second with the same step on sloping ones. Only if its outputs then
differ does it get slopes. Model Exchange, which cosim solves, needs no experiment.
"""

from collections.abc import Mapping, Sequence

from cosim.engine.parts import Call
from cosim.simulation.coupling.members import Member, doubles
from cosim.simulation.coupling.signals import Signal

TRIAL_STEP = 1e-4
"""As a share of the run's `step`."""
TRIAL_RISE = 1e-5
"""Over that step, as a share of a signal's range."""


class Slopes:
    """Takes over the sending of a member's inputs, and tilts each mean that it is offered."""

    def __init__(self, member: Member, values: "memoryview[float]", send_slopes: Call) -> None:
        self.member, self._slopes, self._send_slopes = member, values, send_slopes
        self._values = doubles(member.inputs.values)
        self._send_values, member.send = member.model.writer(self._values), self._send
        self._offered, self._middle, self._tilts = b"", 0.0, list[float]()

    def offer(self, now: float, size: float) -> None:
        """After the signals have made their offers for a step."""
        self.tilt([signal.tilt(size) for signal in self.member.inputs.signals], now + size / 2)

    def tilt(self, slopes: list[float], middle: float) -> None:
        """Let the inputs pass through their present values at the time `middle`."""
        self._offered, self._middle = self.member.inputs.values.tobytes(), middle
        self._tilts = slopes

    def _send(self) -> int:
        inputs = self.member.inputs
        self._values[:] = inputs.values
        is_offer = inputs.values.tobytes() == self._offered  # and else a nudge, which is flat
        for position, wire in enumerate(inputs.predicted):
            self._slopes[position] = slope = self._tilts[position] * wire.scale if is_offer else 0.0
            self._values[wire.position] += slope * (self.member.clock - self._middle)
        return self._send_values() or self._send_slopes()


def try_slopes(
    members: Sequence[Member], known: Mapping[int, bytes | bool], step: float
) -> tuple[dict[int, bytes | bool], list[Slopes]]:
    """Do the next part of the experiment as a run starts. Give what is known then, and what works.

    By block, that is the outputs after the step on flat inputs; or later, whether slopes work.
    """
    found, working, size = dict(known), [], TRIAL_STEP * step
    for member in members:
        variables = [member.model.inputs[wire.position] for wire in member.inputs.predicted]
        if not variables or any(one.causality != "input" for one in variables):
            continue
        values, before = doubles([0.0] * len(variables)), known.get(member.block)
        if before is False or not (call := member.model.instance.slope_writer(variables, values)):
            continue
        if not member.has_solver:
            before = found[member.block] = True
        if before is None:
            member.step(size)
            found[member.block] = member.fetched()
            continue
        flat, slopes = member.send, Slopes(member, values, call)
        if before is not True:
            slopes.tilt([_rise(signal) / size for signal in member.inputs.signals], 0.0)
            member.step(size)
            found[member.block] = member.fetched() != before
            values.cast("B")[:] = bytes(values.nbytes)
            call()
        if found[member.block]:
            working.append(slopes)
        else:
            member.send = flat
    return found, working


def _rise(signal: Signal) -> float:
    rise = TRIAL_RISE * signal.scale
    return rise if signal.value + rise <= signal.ceiling else -rise
