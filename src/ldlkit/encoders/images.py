"""Image files as they come: checked, turned upright and made RGB."""

import base64
import io
import re
import struct
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ldlkit._support.parallel import in_parallel
from ldlkit._support.progress import progress
from ldlkit.encoders.cache import Cache, file_digest

MAX_BYTES = 100_000_000
MAX_PIXELS = 80_000_000

_FORMATS = "JPEG", "PNG", "WEBP"
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+://|data:[^,]*,|//", re.IGNORECASE)
_TOO_MANY_PIXELS = f"it has over {MAX_PIXELS:,} pixels, which is the limit"


def locate(cell: str, folder: Path) -> str:
    """A path as an absolute one. A blank stays as it is, and so does an address."""
    if not cell or _ADDRESS.match(cell):
        return cell
    path = folder / cell
    if "\\" in cell and not _is_file(path):  # a table from Windows
        path = folder / cell.replace("\\", "/")
    return str(path)


def first_fault(paths: Sequence[str]) -> tuple[int, str] | None:
    """The place of the first path that is no usable image, and what is wrong with it.

    All are decoded before any is encoded, which takes far longer. That too is done only once.
    """
    digests = {}
    for place, path in enumerate(paths):
        try:
            if path and (digest := _checked_digest(path)) not in digests:
                digests[digest] = place
        except OSError as error:
            return place, f"cannot be read: {error.strerror or error}."
    cache = Cache("sound-images")
    sound = cache.get(digests)
    new = {digest: place for digest, place in digests.items() if digest not in sound}
    with (
        progress("Checking images", len(new), show=bool(new)) as advance,
        warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
    ):

        def fault(place: int) -> tuple[int, str] | None:
            try:
                read_image(paths[place], 1)
            except ValueError as error:
                return place, f"cannot be read: {error}."
            advance(1)
            return None

        faults = dict(zip(new, in_parallel(fault, new.values()), strict=True))
    if passed := [digest for digest in new if not faults[digest]]:
        cache.put(dict.fromkeys(passed, b""))
    return next(filter(None, faults.values()), None)


def read_image(path: str, size: int) -> Image.Image:
    """In RGB, on white where it is transparent. A large JPEG may shrink toward `size` pixels."""
    try:
        with Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            file.draft("RGB", (2 * size, 2 * size))
            file.load()
            with suppress(SyntaxError, TypeError, struct.error):  # odd EXIF spoils no picture
                ImageOps.exif_transpose(file, in_place=True)
            return _in_rgb(file)
    except Image.DecompressionBombError:
        raise ValueError(_TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise ValueError("it is no JPEG, PNG or WebP image") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise ValueError(f"it is damaged ({error})") from None


def thumbnail(path: str, size: int = 96) -> str:
    """The image within `size` pixels, as a `data:` address for a page. It has no metadata."""
    image, content = read_image(path, size), io.BytesIO()
    image.thumbnail((size, size))
    image.info.clear()
    image.save(content, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # too long to be a name
        return False


def _checked_digest(path: str) -> bytes:
    if _ADDRESS.match(path):
        raise OSError("nothing is fetched from an address. Save the image, and give its path")
    if not _is_file(file := Path(path)):
        raise OSError(f"there is no file {path[:300]}")
    if (size := file.stat().st_size) > MAX_BYTES:
        raise OSError(f"it has {size:,} bytes, and the limit is {MAX_BYTES:,}")
    return file_digest(file)


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white
        levels = np.asarray(image)
        grey = np.where(levels == image.info.get("transparency"), 255, levels >> 8)
        image = Image.fromarray(grey.astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
