"""The real devices. Each module loads its own library, so import only the one in use."""
