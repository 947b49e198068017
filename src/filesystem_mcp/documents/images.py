"""Images: recognised by content, and made upright and small enough for a model."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from filesystem_mcp.errors import Code, Failure

if TYPE_CHECKING:
    from PIL.Image import Exif
    from PIL.Image import Image as Picture

MAX_EDGE = 1568
MAX_BYTES = 1_000_000
MAX_PIXELS = 250_000_000

_SENDABLE = ("png", "jpeg", "gif", "webp")
_LOSSY = ("jpeg", "webp", "avif")
_ORIENTATION_TAG = 0x0112
_EXIF_FOLDER, _TAKEN_TAG = 0x8769, 0x9003
_MIRRORED_OR_TURNED = range(2, 9)
_ON_ITS_SIDE = range(5, 9)

# Each signature reaches a byte that text doesn't hold, so a note that starts "BM" or "GIF89a" stays text.
_SIGNATURE = re.compile(
    rb"""(?P<png> \x89PNG\r\n\x1a\n )
    | (?P<jpeg> \xff\xd8\xff )
    | (?P<gif> GIF8[79]a .{0,6} [\x00-\x08] )
    | (?P<webp> RIFF .{4} WEBPVP8 )
    | (?P<bmp> BM .{12} [\x0c\x28\x34\x38\x40\x6c\x7c] \0\0\0 )
    | (?P<tiff> II[*+]\0 | MM\0[*+] )
    | (?P<ico> \0\0\x01\0 [^\0] \0 .{4} [\0\x01] \0 )
    | (?P<avif> \0\0\0. ftyp (?: avi[fs] | mif1 .{4,16} avif ) )
    | (?P<heic> \0\0\0. ftyp (?: he[iv][cxms] | m[is]f1 ) )""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Image:
    data: bytes
    mime_type: str
    width: int
    height: int
    original_width: int
    """Of the file's picture, once upright."""
    original_height: int


def image_format(head: bytes) -> str | None:
    """Name the kind of image that starts with `head`. Its media type is `image/` and that name."""
    match = _SIGNATURE.match(head)
    return match.lastgroup if match else None


def facts(data: bytes) -> dict[str, int | str]:
    """Return the size once upright and, if the camera noted it, the time by its own clock."""
    with _opened(data, max_pixels=None) as (picture, _):
        width, height = _upright_size(picture)
        found: dict[str, int | str] = {"width": width, "height": height}
        with suppress(KeyError, TypeError, ValueError):  # an unset clock is written as blanks or zeros
            taken = _exif(picture).get_ifd(_EXIF_FOLDER)[_TAKEN_TAG]
            found["taken"] = datetime.strptime(taken[:19], "%Y:%m:%d %H:%M:%S").isoformat()
        return found


def fit(data: bytes) -> Image:
    """Return the image as it is if a model can take it, or else a converted copy of its first frame."""
    from PIL import ImageOps

    with _opened(data, MAX_PIXELS) as (picture, kind):
        original = _upright_size(picture)
        if (
            kind in _SENDABLE
            and len(data) <= MAX_BYTES
            and max(original) <= MAX_EDGE
            and _orientation(picture) not in _MIRRORED_OR_TURNED
            and picture.mode != "CMYK"
        ):
            picture.load()  # a damaged image would fail the client's whole request
            return Image(data, f"image/{kind}", *original, *original)
        picture.draft(None, (MAX_EDGE, MAX_EDGE))  # JPEG can decode straight to a smaller size
        ImageOps.exif_transpose(picture, in_place=True)
        return _shrink(_in_eight_bits(picture), original, try_lossless=kind not in _LOSSY)


@contextmanager
def _opened(data: bytes, max_pixels: int | None) -> Iterator[tuple[Picture, str]]:
    import PIL.Image

    kind = image_format(data)
    if kind is None:
        raise Failure(Code.INVALID_INPUT, "This file's content is not an image.")
    if kind == "heic":
        raise Failure(Code.INVALID_INPUT, "HEIC images can't be decoded here.", "Export it as JPEG or PNG.")
    PIL.Image.MAX_IMAGE_PIXELS = max_pixels
    try:
        with (
            warnings.catch_warnings(action="error", category=PIL.Image.DecompressionBombWarning),
            PIL.Image.open(io.BytesIO(data), formats=[kind]) as picture,
        ):
            yield picture, kind
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning):
        raise Failure(
            Code.TOO_LARGE, f"This image has more than {MAX_PIXELS:,} pixels.", "Save a smaller copy."
        ) from None
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise many kinds
        reason = "its header can't be read" if isinstance(error, PIL.UnidentifiedImageError) else error
        raise Failure(
            Code.INVALID_INPUT, f"This {kind.upper()} image is damaged or of an unusual kind: {reason}."
        ) from None


def _exif(picture: Picture) -> Exif:
    import PIL.Image

    # The base method reads only the header. PNG's own would decode every pixel first.
    return PIL.Image.Image.getexif(picture)


def _orientation(picture: Picture) -> object:
    return _exif(picture).get(_ORIENTATION_TAG)


def _upright_size(picture: Picture) -> tuple[int, int]:
    width, height = picture.size
    already_turned = picture.format == "TIFF"
    return (
        (height, width) if _orientation(picture) in _ON_ITS_SIDE and not already_turned else (width, height)
    )


def _in_eight_bits(picture: Picture) -> Picture:
    if picture.mode.startswith(("I", "F")):  # a plain conversion would clip all above 255 to white
        deep = picture.convert("F")
        brightest = deep.getextrema()[1]
        assert not isinstance(brightest, tuple)
        return deep.point(lambda level: level * (255 / (brightest or 1))).convert("L")
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in ("1", "L") else "RGB"
    if picture.mode == mode:
        return picture
    picture.info.pop("icc_profile", None)  # it describes the old mode
    return picture.convert(mode)


def _shrink(picture: Picture, original: tuple[int, int], *, try_lossless: bool) -> Image:
    import PIL.Image

    lossy = "webp" if picture.mode == "RGBA" else "jpeg"
    edge = MAX_EDGE
    while True:
        picture.thumbnail((edge, edge), PIL.Image.Resampling.LANCZOS)
        for kind in ("png", lossy) if try_lossless else (lossy,):
            encoded = io.BytesIO()
            picture.save(encoded, kind, quality=85)
            if encoded.tell() <= MAX_BYTES:
                return Image(encoded.getvalue(), f"image/{kind}", *picture.size, *original)
        edge = max(picture.size) * 3 // 4
