"""A number with its unit."""

_PLURAL_UNITS = ("years", "months", "weeks", "days", "hours", "minutes", "points")


def amount_of(size: float, unit: str) -> str:
    """
    >>> amount_of(1, "years"), amount_of(10, "years"), amount_of(1, "ms")
    ('1 year', '10 years', '1 ms')
    """
    return f"{size:g} {unit[:-1] if size == 1 and unit in _PLURAL_UNITS else unit}"
