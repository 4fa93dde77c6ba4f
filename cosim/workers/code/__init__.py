"""Users' classes and functions in a form that a worker can load: by name, or by value."""

from cosim.workers.code.by_name import ByName, installed
from cosim.workers.code.by_value import ByValue, in_file, of_object
from cosim.workers.code.importing import PrivateImports

__all__ = ["ByName", "ByValue", "PrivateImports", "in_file", "installed", "of_object"]
