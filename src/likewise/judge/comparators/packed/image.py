"""The `image` comparator. The opened form is a line of JSON about the frames, and then all pixels, deflated."""

import hashlib
import io
import json
import math
import re
import warnings
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageSequence

from likewise.core.case import Tolerance
from likewise.core.content import MB, Content, read_content
from likewise.core.text import counted, to_bytes
from likewise.judge.comparators.compared import Compared, Ignores, Options
from likewise.judge.comparators.packed.arrays import Array, gaps, unequal
from likewise.judge.comparators.packed.opening import Room, Unreadable, as_bytes, reading

_START = b"opened picture\n"
_FORMATS = ("PNG", "GIF", "JPEG", "BMP", "TIFF", "WEBP", "PPM")  # of the others, some start programs
_AS_RGBA = ("1", "L", "LA", "P", "PA", "RGB", "RGBA")
_ORIENTATION, _BITS_PER_SAMPLE, _SAMPLES_PER_PIXEL = 274, 258, 277
_USUAL_GAMMA = 0.45455
# How a file ends, and what lies between two that were written one after the other.
_ENDS = {
    "GIF": (b";", b"\0;GIF8"),
    "JPEG": (b"\xff\xd9", b"\xff\xd9\xff\xd8"),
}
_SHOWN_SIZE = 480
_MARK = (230, 0, 60)


class _Frame(NamedTuple):
    """A frame's pixels by row, column and channel. `title` has all else that counts of it."""

    title: str
    pixels: Array


def opened(content: Content, room: Room) -> Content:
    data, described, deflater = read_content(content), [], zlib.compressobj(1)

    def pixels() -> Iterator[bytes]:
        size = 0
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=_FORMATS) as picture:
            if not _is_one_file(picture, data):
                raise Unreadable
            for frame in ImageSequence.Iterator(picture):
                room.count_member()
                size += 4 * frame.width * frame.height
                room.require(size)
                title, values = _decoded(frame, data)
                described.append([title, values.dtype.str, values.shape])
                yield deflater.compress(values.tobytes())
        yield deflater.flush()

    with reading():
        deflated = list(pixels())
    return room.keep([_START, json.dumps(described).encode(), b"\n", *deflated])


def _is_one_file(picture: Any, data: bytes) -> bool:
    """Whether nothing follows the picture, since Pillow would pass over it."""
    if picture.format == "PNG":
        return _is_sound_png(data)
    if picture.format in _ENDS:
        end, joint = _ENDS[picture.format]
        return data.endswith(end) and joint not in data
    if picture.format == "PPM":
        body, samples = data[picture.tile[0][2] :], picture.width * picture.height * len(picture.getbands())
        if data[:2] in (b"P1", b"P2", b"P3"):
            return bool(
                len(re.findall(rb"\S" if data[:2] == b"P1" else rb"\S+", re.sub(rb"#.*", b"", body))) == samples
            )
        sizes = {"1": -(-picture.width // 8) * picture.height, "I": 2 * samples, "F": 4 * samples}
        return bool(len(body) == sizes.get(picture.mode, samples))
    if picture.format == "WEBP":
        return int.from_bytes(data[4:8], "little") + 8 == len(data)
    if picture.format == "BMP":
        return int.from_bytes(data[2:6], "little") == len(data)
    if picture.format == "TIFF":  # Pillow itself writes a header before each page
        picture.seek(picture.n_frames - 1)
        return bool(data.rfind(data[:4]) < picture.tag_v2.offset)
    return True


def _is_sound_png(data: bytes) -> bool:
    """Whether its checksums hold and it ends at its end. Pillow would show a picture that others refuse."""
    at, kind, inflater = 8, b"", zlib.decompressobj()
    while kind != b"IEND":
        end = at + 8 + int.from_bytes(data[at : at + 4])
        kind, body = data[at + 4 : at + 8], data[at + 8 : end]
        if zlib.crc32(kind + body).to_bytes(4) != data[end : end + 4]:
            return False
        while kind == b"IDAT" and not inflater.eof and inflater.decompress(body, MB):
            body = inflater.unconsumed_tail
        at = end + 4
    return inflater.eof and at == len(data)


def _is_cut_down(frame: Any, data: bytes) -> bool:
    """Whether Pillow would drop bits or channels: it reads 16-bit colour as 8-bit, for one."""
    if frame.format == "TIFF":
        is_deep = max(frame.tag_v2.get(_BITS_PER_SAMPLE, (1,))) > 8 and not frame.mode.startswith(("I", "F"))
        return bool(is_deep or frame.tag_v2.get(_SAMPLES_PER_PIXEL, 1) > len(frame.getbands()))
    if frame.format == "BMP":
        return frame.mode == "RGB" and data[28] == 32
    if frame.format == "PPM":
        details = frame.tile[0][3]
        return frame.mode == "RGB" and isinstance(details, tuple) and details[-1] > 255
    return frame.format == "PNG" and data[24] == 16 and frame.mode in _AS_RGBA


def _decoded(frame: Image.Image, data: bytes) -> _Frame:
    if _is_cut_down(frame, data):
        raise Unreadable
    plain = frame.convert("RGBA") if frame.mode in _AS_RGBA else frame
    values = np.asarray(plain).reshape(frame.height, frame.width, -1)
    info, orientation = frame.info, frame.getexif().get(_ORIENTATION, 1)
    facts = {
        "mode": None if plain.mode == "RGBA" else plain.mode,
        "transparent": None if plain.mode == "RGBA" else info.get("transparency"),
        "milliseconds": info.get("duration") or None,
        "loops": info.get("loop") if getattr(frame, "is_animated", False) else None,
        "orientation": None if orientation == 1 else orientation,
        "gamma": None if info.get("gamma") == _USUAL_GAMMA else info.get("gamma"),
        "colour profile": hashlib.sha256(info["icc_profile"]).hexdigest()[:32] if info.get("icc_profile") else None,
    }
    words = [f"{name} {fact}" for name, fact in facts.items() if fact is not None]
    return _Frame(", ".join([f"{frame.format} of {frame.width} by {frame.height}", *words]), values)


def _read(content: Content) -> list[_Frame]:
    """The frames of an opened form. Raises ValueError, TypeError or zlib.error for anything else."""
    data = read_content(content)
    if not data.startswith(_START):
        raise ValueError
    header, _, deflated = data.removeprefix(_START).partition(b"\n")
    pixels, frames = io.BytesIO(zlib.decompress(deflated)), []
    for title, code, shape in json.loads(header):
        size = math.prod(shape) * np.dtype(code).itemsize
        frames.append(_Frame(title, np.frombuffer(pixels.read(size), code).reshape(shape)))
    return frames


def compare(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    try:
        old, new = _read(ref), _read(port)
    except (ValueError, TypeError, zlib.error):
        return as_bytes(ref, port, "a picture")
    summary = "" if len(old) == len(new) else f"{counted(len(old), 'frame')} in the reference, {len(new)} in the port"
    for at, (a, b) in enumerate(zip(old, new, strict=False)):
        if not (fault := _fault(a, b, options["tolerance"])):
            new[at] = a
        elif not summary:
            summary = f"frame {at + 1}: {fault}" if len(old) > 1 else fault
    return Compared(_text(old), _text(new), summary)


def _differing(ref: _Frame, port: _Frame, tolerance: Tolerance | None) -> Array:
    return np.asarray(unequal(ref.pixels, port.pixels, tolerance).any(axis=2))


def forgiven_tenths(content: Content, tolerance: Tolerance) -> tuple[int, int]:
    """For the audit: how many values of the first frame could be off by a tenth unnoticed, and of how many."""
    try:
        pixels = _read(content)[0].pixels
    except (ValueError, TypeError, zlib.error):
        return 0, 0
    bright = pixels[pixels > pixels.max() / 2].astype(float)  # a tenth of a dark value cannot be seen
    return int((~unequal(bright, bright * 0.9, tolerance)).sum()), len(bright)


def _fault(ref: _Frame, port: _Frame, tolerance: Tolerance | None) -> str:
    if ref.title != port.title:
        return f"{ref.title} in the reference, {port.title} in the port"
    where = _differing(ref, port, tolerance)
    if not (count := int(where.sum())):
        return ""
    worst = np.flatnonzero(where)[np.argmax(gaps(ref.pixels[where], port.pixels[where]).max(axis=1))]
    y, x = divmod(int(worst), where.shape[1])
    old, new = (tuple(frame.pixels[y, x].tolist()) for frame in (ref, port))
    counts = f"{count:,} of {counted(where.size, 'pixel')} {'differ' if count > 1 else 'differs'}"
    return f"{counts}; the worst is {old} against {new}, at x {x}, y {y}"


def _text(frames: list[_Frame]) -> bytes:
    lines = (f"{title}; pixels {hashlib.sha256(pixels.tobytes()).hexdigest()[:32]}\n" for title, pixels in frames)
    return to_bytes("".join(lines))


def pictures(ref: Content, port: Content, tolerance: Tolerance | None) -> tuple[Content, ...]:
    """Small PNGs of the first frame that differs: the reference's, the port's and, if they fit, where they differ."""
    try:
        pairs = zip(_read(ref), _read(port), strict=False)
    except (ValueError, TypeError, zlib.error):
        return ()
    for old, new in (pair for pair in pairs if _fault(*pair, tolerance)):
        shown = [_visible(frame.pixels) for frame in (old, new)]
        for picture in shown:
            picture.thumbnail((_SHOWN_SIZE, _SHOWN_SIZE))
        if (old.pixels.shape, old.pixels.dtype) == (new.pixels.shape, new.pixels.dtype):
            shown.append(_marked(shown[0], _differing(old, new, tolerance)))
        return tuple(map(_png, shown))
    return ()


def _visible(pixels: Array) -> Image.Image:
    if pixels.dtype == np.uint8 and pixels.shape[2] == 4:
        return Image.fromarray(pixels)
    grey = np.nan_to_num(pixels.mean(axis=2), posinf=0, neginf=0)
    return Image.fromarray(((grey - grey.min()) / (np.ptp(grey) or 1) * 255).astype(np.uint8))


def _marked(picture: Image.Image, where: Array) -> Image.Image:
    """The picture in pale grey, with marks that no shrinking can lose."""
    pale = np.array(picture.convert("L").point(lambda level: 190 + level // 4).convert("RGB"))
    rows, columns = np.nonzero(where)
    y, x = rows * picture.height // where.shape[0], columns * picture.width // where.shape[1]
    reach = max(picture.size) // 200  # or a lone pixel of a large picture could not be seen
    for down in range(-reach, reach + 1):
        for right in range(-reach, reach + 1):
            pale[(y + down).clip(0, picture.height - 1), (x + right).clip(0, picture.width - 1)] = _MARK
    return Image.fromarray(pale)


def _png(picture: Image.Image) -> bytes:
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()
