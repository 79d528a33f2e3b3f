"""What several baselines' papers have in common."""

from typing import Any

GENG_2016 = "Geng, Label Distribution Learning, IEEE TKDE 2016"

RAW_FEATURES: dict[str, Any] = {"standardize": False, "fit_intercept": False}
