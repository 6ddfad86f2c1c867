class InputError(ValueError):
    """The user's file or value cannot be used. The message is one sentence that names the cause."""


class SaveError(OSError):
    """A file could not be written. The message is one sentence with the folder and the cause."""


class NewerFormat(InputError):
    """A stored file that a later version wrote. Unlike a damaged one, it must not be replaced."""
