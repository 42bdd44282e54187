"""Draws a picture anew from its pixels alone, at a size that models take. So none of its metadata is kept."""

from base64 import b64encode
from io import BytesIO
from math import ceil

from PIL import Image, ImageOps, ImageStat

from meetingroom.lib.errors import Unreadable
from meetingroom.lib.sizes import MB
from rooms.documents.converters.conversion import Conversion, Rendering

LONGEST_SIDE = 1568  # pixels; Anthropic scales down what is larger
MOST_PIXELS = 100_000_000
LARGEST_PNG = MB // 2  # a larger one is a photograph, or as good as one
TALLEST = 2.5  # times its width. A taller one, such as a whole web page, would be too narrow to read
MOST_PARTS, OVERLAP = 8, 40


def convert(data: bytes) -> Conversion:
    Image.MAX_IMAGE_PIXELS = None
    opened = Image.open(BytesIO(data), formats=["PNG", "JPEG", "WEBP", "GIF"])
    opened.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
    if opened.width * opened.height > MOST_PIXELS:
        raise Unreadable(f"It has more than {MOST_PIXELS // 10**6} million pixels.")
    is_moving = opened.format != "MPO" and getattr(opened, "is_animated", False)
    ImageOps.exif_transpose(opened, in_place=True)
    parts = _parts(_opaque(opened))
    pictures = [rendered(part, page) for page, part in enumerate(parts, 1)]
    lines = [f"[Part {each.page} of a picture.]" for each in pictures] if parts[1:] else ["[A picture.]"]
    return Conversion(lines, ["It is animated, and only its first frame was kept." * is_moving], pictures)


def rendered(image: Image.Image, page: int) -> Rendering:
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    bare = Image.frombytes("RGB", image.size, image.convert("RGB").tobytes())
    bare.save(packed := BytesIO(), format_ := "png")
    if packed.tell() > LARGEST_PNG:
        bare.save(packed := BytesIO(), format_ := "jpeg", quality=85)
    return Rendering(page, f"image/{format_}", *bare.size, b64encode(packed.getvalue()).decode())


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16 bits, which a plain conversion would clip to white
        return image.point(lambda value: value / 256).convert("RGB")
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    alpha = image.getchannel("A")
    # A diagram for a dark page is drawn in light colours only, and would vanish on white.
    is_light = alpha.getbbox() and ImageStat.Stat(image.convert("L"), alpha).extrema[0][0] > 128
    ground = Image.new("RGB", image.size, "#202020" if is_light else "white")
    ground.paste(image, mask=alpha)
    return ground


def _parts(image: Image.Image) -> list[Image.Image]:
    width, height = image.size
    if height <= max(TALLEST * width, LONGEST_SIDE):
        return [image]
    step = ceil(height / min(ceil(height / max(width, LONGEST_SIDE - OVERLAP)), MOST_PARTS))
    return [image.crop((0, top, width, min(top + step + OVERLAP, height))) for top in range(0, height, step)]
