"""The former home of `OutputFolder`."""

from cosim.files.folder import OutputFolder

__all__ = ["OutputFolder"]
