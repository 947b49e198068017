import io
import random
import struct
import zlib

import pytest
from PIL import Image

from filesystem_mcp.documents.images import MAX_BYTES, image_format
from filesystem_mcp.documents.reader import DocumentReader
from filesystem_mcp.job import Job
from tests.documents.samples import refusal, saved


def fit(data):
    image = DocumentReader().image(data, Job())
    picture = Image.open(io.BytesIO(image.data))
    assert (picture.get_format_mimetype(), picture.size) == (image.mime_type, (image.width, image.height))
    return image, picture


def noise(mode, size):
    return Image.frombytes(mode, size, random.Random(1).randbytes(len(mode) * size[0] * size[1]))


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp"])
def test_a_small_image_is_sent_as_it_is(kind):
    data = saved(noise("RGB", (32, 32)), kind)
    assert image_format(data[:64]) == kind
    assert fit(data)[0].data == data


@pytest.mark.parametrize(
    ("kind", "sent_as"), [("bmp", "png"), ("tiff", "png"), ("ico", "png"), ("avif", "jpeg")]
)
def test_other_formats_are_converted(kind, sent_as):
    image, _ = fit(saved(noise("RGB", (32, 32)), kind))
    assert (image.mime_type, image.width) == (f"image/{sent_as}", 32)


@pytest.mark.parametrize(
    "head",
    [b"", b"BMW service history, 2019\n", b"GIF89a is a format\n", b"<svg/>", b"<html>", b"RIFF\0\0\0\0WAVE"],
)
def test_other_content_is_no_image(head):
    assert image_format(head) is None


@pytest.mark.parametrize(("mode", "kind"), [("RGB", "jpeg"), ("RGBA", "png")])
def test_a_large_image_is_scaled_and_keeps_its_transparency(mode, kind):
    image, picture = fit(saved(noise(mode, (2000, 1000)), kind))
    assert (image.original_width, image.original_height, picture.mode) == (2000, 1000, mode)
    assert image.width == 2 * image.height <= 1568
    assert len(image.data) <= MAX_BYTES


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp", "tiff", "avif"])
def test_a_photo_taken_sideways_is_turned_upright(kind):
    sideways = Image.new("L", (80, 40))
    sideways.paste(255, (0, 0, 40, 40))
    exif = Image.Exif()
    exif[0x0112] = 6
    data = saved(sideways, kind, exif=exif.tobytes())
    image, picture = fit(data)
    assert (image.original_width, image.original_height) == (40, 80)
    assert DocumentReader().image_facts(data, Job()) == {"width": 40, "height": 80}
    assert picture.convert("L").getpixel((20, 10)) > 200 > picture.convert("L").getpixel((20, 70))
    assert 0x0112 not in picture.getexif()


def test_sixteen_bit_greys_are_not_washed_out():
    deep = Image.frombytes("I;16", (2, 1), struct.pack("<2H", 12000, 60000))
    assert fit(saved(deep, "tiff"))[1].tobytes() == bytes([51, 255])


def test_refusals_give_the_true_reason():
    png = saved(noise("RGB", (64, 64)), "png")
    header = b"IHDR" + struct.pack(">II", 17000, 17000) + png[24:29]
    bomb = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    assert refusal(fit, bomb).startswith("TOO_LARGE")
    assert DocumentReader().image_facts(bomb, Job()) == {"width": 17000, "height": 17000}
    assert "damaged" in refusal(fit, png[:2000])
    assert "HEIC" in refusal(fit, b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    assert "not an image" in refusal(fit, b"<html>")
