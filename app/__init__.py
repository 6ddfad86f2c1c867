"""The command line, the jobs that join capture to fusion, and the window."""

import os

# Fusion runs its own threads, and idle BLAS threads would spin against them. Said before NumPy
# loads, they are never started, which is quicker than limiting them as `fusion_core.fuse` does.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
