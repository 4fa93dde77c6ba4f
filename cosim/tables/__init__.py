"""The one reader of tables, as loggers, spreadsheets, simulators and cosim itself save them.

Every command imports `settings`, so the reader, which needs pyarrow, is imported on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cosim.tables.reading import read_table, table_in
    from cosim.tables.settings import table_options
    from cosim.tables.table import Table

__all__ = ["Table", "read_table", "table_in", "table_options"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"Table": "table", "table_options": "settings"}.get(name, "reading")
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)
