"""Fonts for labels in any script. Matplotlib's own has no Chinese, Japanese or Korean."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from matplotlib import font_manager, rcParams
from matplotlib.ft2font import FT2Font

from nearer.errors import FitWarning


def families_for(texts: Iterable[str]) -> list[str]:
    """Return the usual font families, and then installed ones with the characters they lack."""
    usual = list(rcParams["font.family"])
    lacking = frozenset(ord(own) for text in texts for own in text if not own.isascii())
    if not lacking:
        return usual
    known = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    further, unknown = _installed(lacking.difference(known.get_charmap()))
    if unknown:
        warnings.warn(
            f"No installed font has the characters {''.join(map(chr, sorted(unknown)[:5]))!r}, so "
            "figures show boxes for them. Install one, such as Noto Sans CJK, and run again.",
            FitWarning,
            stacklevel=1,
        )
    return [*usual, *further]


@cache
def _installed(lacking: frozenset[int]) -> tuple[list[str], frozenset[int]]:
    """Return families that have these characters, and the characters that none has."""
    found, families = {}, list[str]()
    # Matplotlib's list of fonts is from its first run, and lacks any that were installed since.
    for path in sorted(font_manager.findSystemFonts()) if lacking else ():
        with suppress(RuntimeError, OSError):
            font = FT2Font(path)
            if font.scalable and (own := {code for code in lacking if font.get_char_index(code)}):
                is_plain = font.style_name in ("Regular", "Book"), "Serif" not in font.family_name
                found[path] = own, is_plain, font.family_name
    while found and lacking:
        path = max(found, key=lambda own: (len(found[own][0] & lacking), found[own][1]))
        codes, _, family = found.pop(path)
        if codes & lacking:
            for face in (path, *(other for other in found if found[other][2] == family)):
                font_manager.fontManager.addfont(face)  # with its bold
            families.append(family)
            lacking -= codes
    return families, lacking
