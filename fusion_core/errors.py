class InputError(ValueError):
    """The user's file or value cannot be used. The message is one sentence that names the cause."""
