import os

# No test may reach the network, and parallel test workers must not compete for threads.
os.environ["LDLKIT_OFFLINE"] = "1"
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
