"""The command line, the jobs that join capture to fusion, and the window."""

import os

# Fusion runs its own threads, and idle ones of BLAS and OpenCV would spin against them. Said before
# those load, they are never started, which is quicker than limiting them later.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
