"""Numbers and lists as they stand in a sentence."""

from collections.abc import Sequence


def percent(share: float) -> str:
    """Never rounds a miss away to 100%."""
    return f"{min(share, 0.999) if share < 1 - 1e-9 else share:.1%}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], limit: int = 5) -> str:
    """The first few names, for a sentence."""
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest
