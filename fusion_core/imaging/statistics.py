"""Robust statistics."""

SIGMA_PER_MAD = 1.4826  # of a normal distribution, whose quartiles lie at 0.6745 sigma
