"""The Result page: the fused picture beside its crops."""
