"""The earlier place of `cosim.tables.settings`."""

from cosim.tables.settings import table_options

__all__ = ["table_options"]
