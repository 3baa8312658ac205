"""Exact decimals. Inside, an amount is a whole number of the board's smallest unit."""

from decimal import Decimal

LARGEST = 2**63 - 1  # of a total in units, or of a tie-breaker: what eight bytes of an order key hold


def to_units(amount: int | Decimal, decimals: int) -> int:
    """Raises ValueError where the amount would have to be rounded, or is too large to store."""
    if isinstance(amount, Decimal):
        # Sizes are checked on the exponent first: expanding 1e999999 would take seconds.
        if not amount.is_finite():
            raise ValueError("must be a finite number")
        if amount and amount.adjusted() > 19:
            raise ValueError("is too large")
        sign, digits, exponent = amount.as_tuple()
        shift = int(exponent) + decimals
        if shift < 0 and any(digits[shift:]):
            raise ValueError(f"has more decimals than the board's {decimals}; round it, or raise `decimals`")
        units = int(Decimal((sign, digits[:shift] if shift < 0 else digits, max(shift, 0)))) if amount else 0
    else:
        units = amount * 10**decimals
    if abs(units) > LARGEST:
        raise ValueError("is too large")
    return units


def to_text(units: int, decimals: int) -> str:
    """The shortest JSON number that is exactly this amount."""
    if not decimals:
        return str(units)
    whole, fraction = divmod(abs(units), 10**decimals)
    return f"{'-' if units < 0 else ''}{whole}.{fraction:0{decimals}}".rstrip("0").rstrip(".")


def rescale(units: int, decimals: int, wanted: int) -> int | None:
    """The same amount with another number of decimals, or None where that would round it."""
    scaled, rest = divmod(units * 10**wanted, 10**decimals)
    return None if rest else scaled
