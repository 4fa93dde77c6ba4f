"""The one place where the bytes of a user's file become text."""


def decode(raw: bytes) -> str:
    """The text in `raw`: by its byte-order mark, or else UTF-8, or else as Windows saves it."""
    import logging

    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of an empty file
    encodings = ["utf-8", "windows-1252", "latin-1"]
    return UnicodeDammit(raw, user_encodings=encodings).unicode_markup or ""
