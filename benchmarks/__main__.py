"""`python benchmarks` runs every benchmark of speed. Each file also runs alone, or by section."""

import subprocess
import sys
from pathlib import Path

for script, *arguments in (
    ["core"],
    ["models", "--save"],
    ["interfaces"],
    ["reading"],
    ["scale"],
    ["auto", "side_by_side", "evaluate", "growth"],
):
    print(f"\n## {script}", flush=True)
    subprocess.run(
        [sys.executable, Path(__file__).with_name(f"{script}.py"), *arguments], check=True
    )
