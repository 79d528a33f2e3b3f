"""The PyTorch wrapper's KL beside PyTorch's own, on the CPU, and in a network's whole step."""

import torch
from clock import timed
from harness import Table, faster_by, problem

from ldlkit.pytorch import Loss

table = Table("Forward and backward", "job", "ms", "cross_entropy, ms", "faster by")
for size in "256x384x6", "4096x384x100":
    X, D = (torch.tensor(part, dtype=torch.float32) for part in problem(size))
    layers = torch.nn.Linear(384, 512), torch.nn.ReLU(), torch.nn.Linear(512, D.shape[1])
    network, scores = torch.nn.Sequential(*layers), torch.randn_like(D, requires_grad=True)
    for job, outputs in {
        "loss alone": lambda: scores,
        "with a network": lambda: network(X),
    }.items():
        ours, theirs = (
            timed(lambda: loss(outputs(), D).backward(), most=200)[0]
            for loss in (Loss("kl"), torch.nn.CrossEntropyLoss())
        )
        table.row(f"{job}, {size}", 1000 * ours, 1000 * theirs, faster_by(ours, theirs))
