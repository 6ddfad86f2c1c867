"""What the pages share: the session, the devices and the workers."""
