"""Bytes as text, in whichever of the usual encodings they were saved."""

from foreread.errors import FileError

# Detection is held to these: given every encoding, it can take a short file for a rare one.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]


def to_text(data: bytes) -> str:
    import chardet

    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    try:
        return data.decode(guess["encoding"] or "utf-8").lstrip("\ufeff").rstrip("\x1a")
    except UnicodeDecodeError as error:
        raise FileError(
            f"it is not text in UTF-8, UTF-16, GB18030 or Windows-1252 ({error})"
        ) from error
