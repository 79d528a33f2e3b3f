"""How large a table that is read into memory may be."""

MAX_BYTES = 2**31
MAX_COLUMNS = 100_000


def check_size(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise ValueError(f"It has {amount:,} {unit}; the limit is {limit:,}.")
