"""Draws picture.png from the towns of counts.md. Run: python docs/picture.py"""

import contextlib
import re
import tempfile
from pathlib import Path

from matplotlib import pyplot

import ldlkit

DOCS = Path(__file__).resolve().parent
LABELS = ["tram", "bus", "road"]

with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    page = (DOCS / "counts.md").read_text("utf-8")
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])  # writes the two tables
    model = ldlkit.fit_dataset("auto", ldlkit.read_dataset("towns.csv", LABELS))
    shares = ldlkit.predict_table(model, "new.csv", keep="id").set_index("id")[LABELS][4:10]

figure, (left, right) = pyplot.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
shares.rename("town {}".format).plot.barh(stacked=True, width=0.75, legend=False, ax=left)
for bars in left.containers:
    left.bar_label(bars, fmt="{:.0%}", label_type="center", color="white")
left.set(xlim=(0, 1), xticks=[], ylabel="", frame_on=False)
left.invert_yaxis()
ldlkit.plots.effects(ldlkit.explain(model), ax=right, top=3)
left.set_title("How will new towns vote?", loc="left", weight="bold", pad=22)
right.set_title("What moves the vote?", loc="left", weight="bold", pad=22)
figure.get_layout_engine().set(w_pad=0.15, h_pad=0.1)
figure.savefig(DOCS / "picture.png", dpi=110)
