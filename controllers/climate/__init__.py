"""The supervisor of the whole car's climate. Start reading at `supervisor.py`."""

from .supervisor import Climate

__all__ = ["Climate"]
