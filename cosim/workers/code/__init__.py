"""Users' classes and functions, in forms that a worker can load and a hash can identify."""

from cosim.workers.code.modules import Installed, installed
from cosim.workers.code.objects import ByValue, of_object
from cosim.workers.code.scripts import InFile, in_file, private_imports

__all__ = ["ByValue", "InFile", "Installed", "in_file", "installed", "of_object", "private_imports"]
