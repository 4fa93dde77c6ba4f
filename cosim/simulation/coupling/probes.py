"""Takes a step as a probe now and then, for the `Estimate`, and to see which plants need nudges."""

from array import array

from cosim.simulation.coupling.blocks import Blocks
from cosim.simulation.coupling.estimate import Estimate
from cosim.simulation.coupling.pace import Pace

LONGEST_GAP = 47
"""The steps from one probe to the next. At first, and after a surprise, there are fewer;
while probes show next to nothing, twice as many."""
CALM_STEPS = 7


class Probes:
    """A nudge costs as much as a step. So a plant that makes little of it is left without."""

    def __init__(self, blocks: Blocks, pace: Pace, estimate: Estimate) -> None:
        self._blocks, self._pace, self._estimate = blocks, pace, estimate
        self._can_split = bool(blocks.members) and not pace.grain
        self._doubtful = [one for one in blocks.feedthrough.candidates if one.has_solver]
        self._samples: list[array[float]] = []
        self._latest = 0
        self.earlier = blocks.values.tobytes(), 1.0
        """The row at the start of the last step, and its size."""
        self.due = 7
        """The number of the step that is the next probe."""
        self.longest = pace.usual / 3
        """A longer step is a probe too."""

    def be_wary(self, count: int) -> None:
        """After a surprise: probe soon, and until then nudge each plant that may pass it on."""
        self.due, blocks = min(self.due, count + 9), self._blocks
        passing = blocks.feedthrough.passing
        blocks.make_direct([one for one in blocks.members if one.is_direct or one in passing])

    def forget(self) -> None:
        """After a change in the scenario's inputs: probe each longer step anew."""
        self.longest = self._pace.usual / 3

    def can_take(self, count: int, size: float) -> bool:
        """What follows a kink would pass for a sag, so a probe waits a little for that to end."""
        pace = self._pace
        is_calm = not pace.is_fresh and (size > self.longest or pace.calm >= CALM_STEPS)
        return self._can_split and (is_calm or count > self.due + 2 * CALM_STEPS)

    def take(self, now: float, end: float, edge: float) -> float | None:
        """Take a step in two halves, and complete it; or tell where an event has cut it short."""
        blocks, values, size = self._blocks, self._blocks.values, end - now
        for member in blocks.members:
            if member.is_direct:
                member.refresh(size)
        self._samples = [array("d", values.tobytes())]
        middle = now + size / 2
        for start, time, goal in (now, middle, middle), (middle, end, end - edge):
            if blocks.events and (cut := blocks.events.lead(start, goal)) and cut < end - edge:
                return cut
            if edge and time == end:
                blocks.step_with_edge(end, edge)
            for member in blocks.members:
                member.step(time)
            self._samples.append(array("d", values.tobytes()))
        if self._doubtful:
            self._try_nudges(end, size)
        else:
            blocks.complete(end, size)
        return None

    def _try_nudges(self, end: float, size: float) -> None:
        blocks, candidates = self._blocks, self._blocks.feedthrough.candidates
        before = {one: (one.is_direct, one.inputs.values.tolist()) for one in self._doubtful}
        blocks.make_direct(candidates)
        blocks.complete(end, size)
        samples, idle = [*self._samples[::2], blocks.values], []
        for member, (was_direct, inputs) in before.items():
            effects = self._estimate.effects(member, samples)
            if any(effect is None for effect in effects):
                self._doubtful.remove(member)
            elif inputs == member.inputs.values.tolist():  # which has shown nothing
                idle += [member] * (not was_direct)
            elif max(filter(None, effects), default=0) < self._pace.aim / 4:
                idle.append(member)
        blocks.make_direct([member for member in candidates if member not in idle])

    def judge(self, count: int, size: float, share: float) -> float:
        """Once the signals have their samples: the error of a run with such steps throughout."""
        weight, self._latest = count - self._latest, count
        self.longest = max(self.longest, 1.4 * size)
        earlier, before = self.earlier
        self.earlier = self._samples[0].tobytes(), size
        samples = array("d", earlier), *self._samples
        error = self._estimate.add(samples, (before, size), weight, share)
        gap = LONGEST_GAP * (2 if error < self._pace.aim / 10 else 1)
        self.due = count + min(2 * weight + 3, gap)
        if self._estimate.surprise > self._pace.aim / 3 and size > self._pace.usual / 3:
            self.due = count + 1
        return error
