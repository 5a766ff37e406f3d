"""Saves one picture in the ways that Pillow can, so that tests need no Pillow.

Usage: python record.py     rewrites the folders beside this file.
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

HERE = Path(__file__).parent
# Two rows of three squares: red, green and blue above white, black and grey.
SQUARES = [[(255, 0, 0), (0, 255, 0), (0, 0, 255)], [(255,) * 3, (0,) * 3, (128,) * 3]]
ORIENTATION = 0x0112

colour = Image.fromarray(np.uint8(SQUARES).repeat(8, 0).repeat(8, 1))
clear = np.array(colour.convert("RGBA"))
clear[8:, :8] = 0
grey = colour.convert("L")
pictures = {
    "colour/plain.png": (colour, {}),
    "colour/large.png": (colour.resize((48, 48), Image.Resampling.NEAREST), {}),
    "colour/palette.png": (colour.quantize(6), {}),
    "colour/clear.png": (Image.fromarray(clear), {}),
    "colour/progressive.JPG": (colour, {"progressive": True}),
    "colour/cmyk.jpg": (colour.convert("CMYK"), {}),
    "grey/plain.jpeg": (grey, {}),
    "grey/deep.png": (Image.fromarray(np.uint16(grey) * 257), {}),
}
for code in range(2, 9):
    exif, stored = Image.Exif(), colour
    exif[ORIENTATION] = code
    # Three turns undo any one.
    for _ in range(3):
        stored = stored.copy()
        stored.getexif()[ORIENTATION] = code
        stored.info["exif"] = exif.tobytes()
        stored = ImageOps.exif_transpose(stored)
    pictures[f"colour/turned/{code}.{'jpg' if code == 6 else 'png'}"] = (stored, {"exif": exif})

for name, (picture, options) in pictures.items():
    (HERE / name).parent.mkdir(parents=True, exist_ok=True)
    picture.save(HERE / name, quality=100, subsampling=0, optimize=True, **options)
Image.fromarray(np.uint16(grey) * 16).save(HERE.parent / "samples/twelve.png")
