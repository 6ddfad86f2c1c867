"""The command line, the jobs that join capture to fusion, and the window."""

import os

# Before NumPy loads: fusion runs its own threads, and idle BLAS threads would spin against them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
