"""Learned picture features: sparse-code denoising, and NF-2DPCA for naming defects."""
