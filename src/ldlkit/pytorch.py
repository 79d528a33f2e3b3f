"""ldlkit's losses for PyTorch. It needs the `torch` extra."""

from typing import Any

from ldlkit._support.arrays import as_weights
from ldlkit._support.names import resolve
from ldlkit._support.rules import Choice
from ldlkit._support.threads import one_blas_thread
from ldlkit._support.types import Array, Data
from ldlkit.optim.losses.named import LOSSES
from ldlkit.simplex import as_distributions

try:
    import torch
except ModuleNotFoundError as error:
    error.add_note('ldlkit.pytorch needs an extra: run pip install ".[torch]" in your clone.')
    raise

__all__ = ["Loss"]

_REDUCTION = Choice("mean", "sum")


class Loss(torch.nn.Module):
    """One of ldlkit's losses, as a function of a network's raw scores.

    The value and the gradient come from the code that ldlkit's own models minimise. That runs on
    the CPU in double precision, so each batch's scores are copied there, and the results back
    to the scores' device. There is no second derivative.

    | name | loss | settings |
    |---|---|---|
    | `kl` | KL from the shares to the softmax | |
    | `squared-error` | Half the squared distance between them | |
    | `tolerant-kl` | KL that gives up on far rows, as in `DeltaLDL` | `tolerance` |
    | `ordered` | KL of a cumulative logit, from one score fewer than labels | |
    | `ranking` | `LDLLRR`'s term, to add to `kl` | `steepness` |
    | `rank-reward`, `variance-gap` | `LDLDPA`'s terms, to add to `kl` | |
    | `ldlm` | The sum of `LDLM`'s three losses | `rho`, `margin_weight`, `adaptive_weight` |
    | `tube`, `margin`, `adaptive` | Each of those alone | `rho`, for the first two |
    | `ldl4c` | `LDL4C`'s loss | `rho`, `margin_weight` |
    | `ldl-hr` | `LDLHR`'s loss | `rho`, `margin_weight`, `rest_weight` |

    Parameters
    ----------
    name : str
    reduction : "mean" or "sum"
        Over the rows, with their weights.
    **settings
        They mean what they do in the model named, and have its defaults. `tolerance` is 1.
    """

    def __init__(self, name: str = "kl", *, reduction: str = "mean", **settings: float) -> None:
        super().__init__()
        if reduction not in _REDUCTION:
            raise ValueError(f"reduction must be {_REDUCTION}, not {reduction!r}.")
        self.name, self.reduction = resolve(name, LOSSES, "loss"), reduction
        self.settings = LOSSES[self.name].settings(settings)

    def forward(self, scores: torch.Tensor, D: Data, sample_weight: Data = None) -> torch.Tensor:
        """The loss of n rows of scores, given their shares, counts or percentages D."""
        if any(getattr(each, "requires_grad", False) for each in (D, sample_weight)):
            raise ValueError("Only the scores get a gradient. Detach D and sample_weight.")
        loss, shares = LOSSES[self.name], as_distributions(_on_cpu(D))
        n_rows, n_labels = shares.shape
        if scores.shape != (needed := (n_rows, n_labels - loss.spare_labels)):
            raise ValueError(
                f"For D of shape {shares.shape}, the loss {self.name!r} needs scores of shape "
                f"{needed}, not {tuple(scores.shape)}."
            )
        weights = as_weights(_on_cpu(sample_weight), n_rows)
        if self.reduction == "mean":
            weights = weights / weights.sum()
        with one_blas_thread():  # idle BLAS threads would spin, and hold up PyTorch's
            value, slopes = loss.of(shares, weights, **self.settings)(_on_cpu(scores))
        return _KnownGradient.apply(scores, value, slopes)

    def shares(self, scores: torch.Tensor) -> torch.Tensor:
        """The shares that scores predict under this loss, with no gradient."""
        if (shares := LOSSES[self.name].shares) is None:
            raise ValueError(
                f"Under the loss {self.name!r}, scores are no shares. The largest is the top label."
            )
        return _like(scores, shares(_on_cpu(scores)))

    def extra_repr(self) -> str:
        settings = {"reduction": self.reduction} | self.settings
        return ", ".join([repr(self.name), *(f"{k}={v!r}" for k, v in settings.items())])


class _KnownGradient(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, scores: torch.Tensor, value: float, slopes: Array) -> torch.Tensor:
        context.save_for_backward(_like(scores, slopes))
        return _like(scores, value)

    @staticmethod
    def backward(context: Any, upstream: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        if torch.is_grad_enabled():  # PyTorch would take the gradient for a constant
            raise RuntimeError("ldlkit's losses have no second derivative for create_graph=True.")
        return upstream * context.saved_tensors[0], None, None


def _on_cpu(values: Data) -> Data:
    """Moved before it is widened, as some devices have no double precision."""
    return values.detach().cpu().double().numpy() if torch.is_tensor(values) else values


def _like(scores: torch.Tensor, values: Array | float) -> torch.Tensor:
    """In single precision at least: in half, a gradient would vanish before it is scaled up."""
    precision = torch.promote_types(scores.dtype, torch.float32)
    return torch.as_tensor(values, dtype=precision).to(scores.device)
