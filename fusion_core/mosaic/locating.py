"""Where one more picture, such as the live one, lies among tiles that have their places."""

from collections.abc import Sequence

import numpy as np

from fusion_core.mosaic.candidates import find_candidates
from fusion_core.mosaic.matching import best_guess, match
from fusion_core.mosaic.sketch import Sketch, reduction

_SAME_PLACE = 0.02  # of the picture's longer side
_MOST_MATCHES = 2  # a second one shows up a specimen that repeats; more only take time

type _Guess = tuple[Sketch, np.ndarray, np.ndarray | None]  # a tile, its corner, and the offset


def locate(
    picture: Sketch,
    placed: Sequence[tuple[Sketch, Sequence[float]]],
    near: Sequence[float] | None = None,
) -> np.ndarray | None:
    """The row and column of the picture's corner, or None if it has no sure place.

    `placed` has the tiles, each with its corner. `near` is where the picture was last, or where
    the stage says that it is; only the tiles around there are then tried, which is quicker.
    """
    tiles = [(sketch, np.asarray(corner, float)) for sketch, corner in placed]
    if near is not None:
        tiles = [tile for tile in tiles if (np.abs(tile[1] - near) < picture.shape).all()]
    tolerance_px = _SAME_PLACE * max(picture.shape)
    guesses: list[_Guess] = []
    for sketch, corner in tiles:
        # Spots cast no vote for a picture that has not moved, since dust would do the same.
        if near is not None and np.abs(corner - near).max() < tolerance_px:
            guesses.append((sketch, corner, np.zeros(2)))
        for candidate in find_candidates([sketch.spots, picture.spots]):
            guesses.append((sketch, corner, candidate.offset * reduction(picture.shape)))
    places = _confirmed(picture, guesses)
    if not places and near is not None:  # along grinding marks, the spots vote for wrong places
        guesses = [(sketch, corner, best_guess(sketch, picture)) for sketch, corner in tiles]
        places = _confirmed(picture, guesses)
    if not places or np.ptp(places, axis=0).max() > tolerance_px:
        return None
    return np.mean(places, axis=0)


def _confirmed(picture: Sketch, guesses: Sequence[_Guess]) -> list[np.ndarray]:
    places = []
    for sketch, corner, guess in guesses:
        if guess is not None and (offset := match(sketch, picture, guess)) is not None:
            places.append(corner + offset)
        if len(places) == _MOST_MATCHES:
            break
    return places
