"""The one CSV reader: tables as loggers, spreadsheets and cosim itself save them."""

from cosim.tables.reading import read_table, table_in
from cosim.tables.table import Table

__all__ = ["Table", "read_table", "table_in"]
