class DeviceError(RuntimeError):
    """A device failed or cannot be reached. The message says what happened and what to try."""


class Refused(ValueError):
    """A request or a station file is unsafe or makes no sense, so it was not acted on."""


class Stopped(Exception):
    """The user pressed Stop."""
