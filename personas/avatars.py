"""Re-encodes and stores avatars. Only pixels that we encoded are served, so nothing else in a file comes along."""

import warnings
from hashlib import sha256
from io import BytesIO

from meetingroom.lib.errors import Invalid
from personas.models import Avatar

SIDE, MOST_PIXELS = 256, 4096 * 4096
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")


def encoded(data: bytes) -> bytes:
    """Converts an uploaded picture to a square WebP without metadata, or raises `Invalid`."""
    from PIL import Image, ImageOps

    too_large = Invalid(f"The picture has more than {MOST_PIXELS:,} pixels.")
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = Image.open(BytesIO(data), formats=["PNG", "JPEG", "WEBP", "GIF"])
        if picture.width * picture.height > MOST_PIXELS:
            raise too_large
        # A portrait's face is near its top.
        square = ImageOps.fit(ImageOps.exif_transpose(picture).convert("RGBA"), (SIDE, SIDE), centering=(0.5, 0.15))
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise Invalid("The picture is damaged, or is not PNG, JPEG, WebP or GIF.") from None
    square.info.clear()
    square.save(written := BytesIO(), "WEBP", quality=85)
    return written.getvalue()


def stored(picture: bytes) -> Avatar:
    return Avatar.objects.get_or_create(digest=sha256(picture).hexdigest(), defaults={"data": picture})[0]
