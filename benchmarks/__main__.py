"""`python benchmarks` runs every benchmark. Each file also runs alone, whole or by section."""

import subprocess
import sys
from pathlib import Path

for script in sorted(Path(__file__).parent.glob("[a-z]*.py")):
    if script.stem not in {"harness", "pyldl_worker"}:
        print(f"\n## {script.stem}", flush=True)
        subprocess.run([sys.executable, script], check=True)
