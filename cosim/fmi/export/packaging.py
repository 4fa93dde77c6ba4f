"""What all FMUs that cosim writes share: the same sources give the same bytes."""

import uuid
from collections.abc import Mapping

from cosim.files import zipped
from cosim.files.ownership import SEAL

DESCRIPTION = "modelDescription.xml"


def guid_of(source_hash: str) -> str:
    """The GUID of a model whose sources have this hexadecimal hash."""
    return f"{{{uuid.UUID(source_hash[:32])}}}"


def packed(members: Mapping[str, bytes]) -> bytes:
    """An FMU's archive, with room for the seal that tells cosim's files from edited ones."""
    return zipped(members, SEAL)
