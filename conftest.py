import os
import sys

# No test may reach the network, and parallel test workers must not compete for threads.
os.environ["LDLKIT_OFFLINE"] = "1"
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# The tests start dozens of processes, and without bytecode each would compile its imports anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
