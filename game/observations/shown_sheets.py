"""Look up the sheet of an observation in a pool, or rebuild it from a version 1 observation."""

from functools import lru_cache
from typing import Any

import numpy as np

from ...formats.errors import InputError
from ..arrays import Bits, Ints
from ..compiled_sheets import face_text
from ..setup import GameSetup
from ..sheets.loading import load_sheet
from ..sheets.model import EMPTY_BUBBLE, HIVE, PLAIN, Sheet
from ..sheets.pool import Pool
from ..state import NOTHING, WITH_X
from .parts import ALL_PARTS, CHANGING, SIZE
from .printed import printed


class OtherSheet(InputError):
    """An observation that shows a sheet or player count outside the setup."""


def places_in(setup: GameSetup, observations: Bits) -> Ints:
    """Return the index in the setup's pool of the sheet that each observation shows."""
    known = _places_by_key(setup, observations.shape[1])
    places = [known.get(key) for key in _keys(observations)]
    if None in places:
        raise OtherSheet(f"this observation is not from {setup}")
    if NOTHING in places:
        raise InputError(f"several sheets of {setup} give this observation; use version 1")
    return np.array(places, np.int64)


def setup_shown(observations: Bits) -> GameSetup:
    """Return a setup whose pool holds each distinct sheet of these version 1 observations."""
    players = int(ALL_PARTS["seated"].of(observations[0]).sum())
    try:
        sheets = [_rebuilt(key) for key in sorted(set(_keys(observations)))]
        return GameSetup(Pool(sheets), players)
    except InputError as error:
        raise InputError(f"this observation shows no valid sheet ({error})") from None


def _keys(observations: Bits) -> list[bytes]:
    """Return the part of each observation that describes the sheet, packed into bytes."""
    packed = np.packbits(observations[:, CHANGING:], axis=1)
    return packed.view(f"V{packed.shape[1]}")[:, 0].tolist()


@lru_cache(maxsize=32)
def _places_by_key(setup: GameSetup, size: int) -> dict[bytes, int]:
    """Map the key of each sheet, as `_keys` makes it, to the sheet's index in the pool.

    Version 0 leaves out the points and the dice, so different sheets can share a key. Such a key
    maps to NOTHING.
    """
    places: dict[bytes, int] = {}
    for place, key in enumerate(_keys(printed(setup, size))):
        first = places.setdefault(key, place)
        if (
            first != place
            and setup.sheet_rules[first].tobytes() != setup.sheet_rules[place].tobytes()
        ):
            places[key] = NOTHING
    return places


@lru_cache(maxsize=8192)
def _rebuilt(key: bytes) -> Sheet:
    """Return the sheet that a key describes. It gets generic names, as a key holds none."""
    bits = np.unpackbits(np.frombuffer(key, np.uint8), count=SIZE - CHANGING)
    observation = np.pad(bits, (CHANGING, 0)).astype(np.int64)
    part = {name: place.of(observation) for name, place in ALL_PARTS.items()}
    size, sets = int(part["spaces"][0, 0].sum()), int(part["icons"].any(axis=(1, 2, 3)).sum())
    tokens = np.where(part["bubbles"], EMPTY_BUBBLE, np.where(part["hives"], HIVE, PLAIN)).astype(
        "U3"
    )
    for icon in range(sets):
        tokens[part["icons"][icon] == 1] = f"({icon + 1})"
    numbers = part["line_numbers"].argmax(axis=3)[..., :size] + 1
    faces = part["faces"].argmax(axis=2) + WITH_X * part["face_xs"]
    large, small = _number(part["large_points"]), _number(part["small_points"])

    def side(index: int) -> dict[str, Any]:
        rows, columns = numbers[index].tolist()
        return {"grid": tokens[index, :size, :size].tolist(), "rows": rows, "columns": columns}

    def bonuses(goal: int) -> dict[str, int]:
        return {"large": large[goal], "small": small[goal]}

    shapes = enumerate(
        np.where(shape, "#", ".").tolist() for shape in part["shapes"] if shape.any()
    )
    return load_sheet(
        {
            "name": "Observed sheet",
            "front": side(0),
            "back": side(1),
            "icons": {f"{n + 1}": {"name": f"icon {n + 1}"} | bonuses(n) for n in range(sets)},
            "shapes": {f"shape {n + 1}": {"grid": grid} | bonuses(sets + n) for n, grid in shapes},
            "dice": [[face_text(face) for face in die] for die in faces.tolist()],
            "star": _number(part["star_points"]),
            "hive": _number(part["hive_points"]),
            "extras": "chain" if part["chain"][0] else "around",
            "sets_to_end": int(part["sets_to_end"].argmax()) + 1,
            **dict.fromkeys(("round_limit", "solo_rounds"), _number(part["round_limit"])),
        }
    )


def _number(bits: Ints) -> Any:
    return (bits @ (1 << np.arange(bits.shape[-1]))).tolist()
