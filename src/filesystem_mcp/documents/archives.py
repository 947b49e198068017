"""Office documents are zip archives, and a small archive can unpack to a huge one."""

import io

from filesystem_mcp.errors import Code, Failure

MAX_UNPACKED_SIZE = 2**30


def check_unpacked_size(data: bytes) -> None:
    """Refuse a zip archive whose directory lists more than `MAX_UNPACKED_SIZE`. Other data passes."""
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return  # whoever parses it says what is wrong
    if size > MAX_UNPACKED_SIZE:
        raise Failure(
            Code.TOO_LARGE,
            f"This file unpacks to {size / 2**30:.1f} GiB; the limit is {MAX_UNPACKED_SIZE // 2**30} GiB.",
            "Split it, or export the part that you need.",
        )
