"""Creates an instance with the calls that suit an FMU's version and exporter."""

from pathlib import Path

from cosim.errors import SimulationError
from cosim.fmi import library
from cosim.fmi.archive import unpack
from cosim.fmi.binaries import binary, holdings
from cosim.fmi.callbacks import SPEAKERS
from cosim.fmi.component import Component
from cosim.fmi.description import read_outline
from cosim.fmi.fmi1 import Fmi1CoSimulation, Fmi1ModelExchange
from cosim.fmi.fmi2 import Fmi2
from cosim.fmi.fmi3 import Fmi3
from cosim.fmi.model import Kind
from cosim.fmi.openmodelica import OpenModelica
from cosim.shortage import shortage


def create(path: Path, name: str, kind: Kind) -> Component:
    """Load a copy of the FMU's binary and create an instance in it."""
    folder = unpack(path)
    description = read_outline(folder)
    try:
        loaded = library.load(binary(path, folder, kind))
    except OSError as error:
        if shortage(error):
            raise
        cause = f"cannot be loaded ({error}); ask for an export that suits this machine"
        if isinstance(error, library.MissingLibraryError):
            cause = (
                f"needs the library {error}, which is not on this machine; install it, "
                "or give its folder as library_path in the plant file"
            )
        raise SimulationError(
            f"the binary of {path.name} {cause} (the FMU holds {holdings(description)})"
        ) from None
    SPEAKERS[name.encode()] = folder
    fmi1 = Fmi1CoSimulation if kind == "co_simulation" else Fmi1ModelExchange
    fmi2 = OpenModelica if description.from_openmodelica else Fmi2
    version: type[Component] = (fmi1, fmi2, Fmi3)[description.fmi_version - 1]
    return version(loaded, description, folder, name, kind)
