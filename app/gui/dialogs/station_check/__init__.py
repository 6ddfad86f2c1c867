"""The guided checks of a station on a flat and on a certified step."""
