import io
import struct
import zlib
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packing import status_of, verdict_on, written
from PIL import Image

from likewise.core.case import Tolerance
from likewise.core.suite import Limits

RED, BLUE, GREEN = (Image.new("RGB", (4, 3), colour) for colour in ("red", "blue", "green"))
KINDS = [("PNG", "RGBA"), ("PNG", "L"), ("PNG", "I;16"), ("BMP", "RGB"), ("PPM", "RGB"), ("TIFF", "CMYK"), ("GIF", "L")]


def saved(picture, form="PNG", **options):
    return written(picture.save, form, **options)


def film(*frames, form="GIF", duration=50):
    return saved(frames[0], form, save_all=True, append_images=frames[1:], duration=duration)


def deep_png(blue):
    """One pixel with 16 bits in each colour."""
    header, pixels = struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0), zlib.compress(struct.pack(">B3H", 0, 0, 0, blue))
    chunks = (b"IHDR" + header, b"IDAT" + pixels, b"IEND")
    body = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(body)


@given(st.sampled_from(KINDS), st.binary(min_size=24, max_size=24), st.data())
def test_any_changed_bit_of_a_pixel_is_reported(kind, pixels, data):
    form, mode = kind
    changed = bytearray(pixels)
    changed[data.draw(st.integers(0, len(Image.new(mode, (3, 2)).tobytes()) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    ref, port = (saved(Image.frombytes(mode, (3, 2), bytes(each)), form) for each in (pixels, changed))
    assert (status_of("image", ref, ref), status_of("image", ref, port)) == ("same", "differs")


TURNED = Image.Exif()
TURNED[274] = 3
PAIRS = {
    "palette": (saved(RED), saved(RED.convert("P"), compress_level=0), "same"),
    "plain and raw": (b"P3\n1 1\n255\n1 2 3\n", b"P6 1 1 255\n\1\2\3", "same"),
    "jpeg": (saved(RED, "JPEG"), saved(RED, "JPEG", optimize=True), "same"),
    "webp": (saved(RED, "WEBP", lossless=True), saved(RED, "WEBP", lossless=True, method=0), "same"),
    "size": (saved(RED), saved(RED.resize((3, 4))), "differs"),
    "format": (saved(RED), saved(RED, "BMP"), "differs"),
    "orientation": (saved(RED, "JPEG"), saved(RED, "JPEG", exif=TURNED), "differs"),
    **{form: (film(RED, BLUE, form=form), film(RED, GREEN, form=form), "differs") for form in ("GIF", "PNG", "TIFF")},
    "a frame more": (film(RED, BLUE), film(RED, BLUE, RED), "differs"),
    "speed": (film(RED, BLUE), film(RED, BLUE, duration=90), "differs"),
    "16 bits": (deep_png(0), deep_png(1), "differs as bytes"),
    "16 bits in PPM": (b"P3 1 1 65535 0 0 0", b"P3 1 1 65535 0 0 1", "differs as bytes"),
    "a wrong checksum": (saved(RED), saved(RED)[:-16] + bytes(4) + saved(RED)[-12:], "differs as bytes"),
    "BMP's fourth byte": (*(saved(Image.new("RGBA", (1, 1), (0, 0, 0, a)), "BMP") for a in (0, 9)), "differs as bytes"),
    "cut short": (saved(RED), saved(RED)[:-12], "differs as bytes"),
    **{
        f"a second {form}": (saved(RED, form) * 2, saved(RED, form) + saved(BLUE, form), "differs as bytes")
        for form in ("PNG", "GIF", "JPEG", "PPM", "BMP", "WEBP", "TIFF")
    },
}


@pytest.mark.parametrize("name", PAIRS)
def test_what_counts(name):
    ref, port, expected = PAIRS[name]
    assert status_of("image", ref, port) == expected


def test_a_tolerance_is_for_each_channel_of_each_pixel():
    ref, near, far = (saved(Image.new("RGB", (1, 1), (0, 0, blue))) for blue in (0, 2, 255))
    assert [status_of("image", ref, port, tolerance=Tolerance(Decimal(2))) for port in (near, far)] == [
        "same",
        "differs",
    ]


def test_one_pixel_of_a_large_picture_is_named_and_marked():
    ref = Image.new("RGB", (960, 200))
    port = ref.copy()
    port.putpixel((901, 51), (0, 0, 1))
    (difference,) = verdict_on("image", saved(ref), saved(port)).differences
    assert difference.summary.startswith("1 of 192,000 pixels differs") and difference.summary.endswith("x 901, y 51")
    marks = Image.open(io.BytesIO(difference.pictures[2]))
    assert marks.getpixel((450, 25)) == (230, 0, 60) != marks.getpixel((10, 10))


def test_a_picture_past_the_limit_is_not_decoded():
    large = saved(Image.new("1", (1000, 1000)))
    assert "max_file_mb" in verdict_on("image", large, large, Limits(max_file_mb=1)).reason
