"""Array tools that know nothing of the station."""
