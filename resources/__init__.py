"""Icons, the default station and small trained models."""
