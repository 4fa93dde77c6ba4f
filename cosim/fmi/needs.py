"""The libraries that a binary needs, read from its bytes without loading it."""

import struct


def needed_libraries(code: bytes) -> list[str]:
    """Of a 64-bit binary for Linux or Windows. macOS names them when a run loads it."""
    try:
        if code.startswith(b"\x7fELF\x02\x01"):
            starts = _elf_names(code)
        else:
            starts = _pe_names(code) if code.startswith(b"MZ") else []
        return [code[start : code.index(0, start)].decode() for start in starts]
    except (struct.error, LookupError, ValueError):
        return []


def _elf_names(code: bytes) -> list[int]:
    """Where the names of its NEEDED entries start."""
    dynamic, needed = 6, 1
    table, size, count = struct.unpack_from("<Q10xHH", code, 0x28)
    sections = [struct.unpack_from("<4xI16xQQI", code, table + n * size) for n in range(count)]
    return [
        sections[strings][1] + value
        for kind, offset, length, strings in sections
        if kind == dynamic
        for tag, value in struct.iter_unpack("<qQ", code[offset : offset + length])
        if tag == needed
    ]


def _pe_names(code: bytes) -> list[int]:
    """Where the names in its table of imports start."""
    (header,) = struct.unpack_from("<I", code, 0x3C)
    count, size, magic, imports = struct.unpack_from("<6xH12xH2xH118xI", code, header)
    table = header + 24 + size
    sections = [struct.unpack_from("<12xI4xI", code, table + n * 40) for n in range(count)]

    def in_file(address: int) -> int:
        start, offset = max(section for section in sections if section[0] <= address)
        return int(offset + address - start)

    names: list[int] = []
    while imports and magic == 0x20B:
        (name,) = struct.unpack_from("<12xI", code, in_file(imports) + 20 * len(names))
        if not name:
            break
        names.append(in_file(name))
    return names
