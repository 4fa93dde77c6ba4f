"""Records what the plants of a run are given, so that they can be run again by themselves."""

from collections.abc import Sequence
from ctypes import c_double

from cosim.engine.memory import Memory
from cosim.engine.parts import Call
from cosim.plan import Formula, Job
from cosim.simulation.coupling.coupler import Coupler
from cosim.simulation.coupling.findings import Guide
from cosim.simulation.coupling.network import Network, upstream
from cosim.simulation.inputs import FedInputs
from cosim.simulation.layout import Layout
from cosim.simulation.plants import PlantModel

Entry = tuple[float, list[float]]
"""The seconds since the start of the warm-up, and the commands from then on."""


def needs_of_plants(job: Job) -> tuple[tuple[Formula, ...], list[str]]:
    """The formulas that lead to a plant, and the commands and readings that do."""
    operands = {one.signal: [link.signal for link in one.operands] for one in job.formulas}
    links = (x for one in job.plants for x in (*one.inputs.values(), *one.first_values.values()))
    read = upstream((link.signal for link in links), operands)
    acted = {link.signal for control in job.controls for link in control.writes}
    acted.update(sensor.measured for sensor in job.sensors)
    return tuple(x for x in job.formulas if x.signal in read), [x for x in read if x in acted]


class TapedCoupler(Coupler):
    """Has an entry for each instant at which a command has changed."""

    def __init__(
        self,
        network: Network,
        layout: Layout,
        memory: Memory,
        models: Sequence[PlantModel],
        fed: FedInputs,
        guide: Guide,
    ) -> None:
        super().__init__(network, layout, memory, models, fed, guide)
        self._slots = [layout.slots[name] for name in needs_of_plants(layout.job)[1]]
        self.tape: list[Entry] = []
        self._row = memory.row
        self._commands = self._taped = [self._row[slot] for slot in self._slots]

    @property
    def lateness(self) -> tuple[float, float]:
        """The longest of the steps in which a signal has jumped, and their sum."""
        return self._switches.steps()

    def writer(self, inputs: memoryview) -> Call:
        """The call that takes what is given from now on."""
        depart, row, slots = super().writer(inputs), self._row, self._slots

        def note_and_depart() -> int:
            self._commands = [row[slot] for slot in slots]
            return depart()

        return note_and_depart

    def stepper(self, start: c_double, size: c_double) -> Call:
        """The call that goes on to the next instant."""
        step = super().stepper(start, size)

        def tape_and_step() -> int:
            if self._commands != self._taped:
                self._taped = self._commands
                self.tape.append((start.value, self._commands))
            return step()

        return tape_and_step
