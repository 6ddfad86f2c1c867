"""From a height map to answers: levelling, pits and profiles."""
