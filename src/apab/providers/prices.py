"""List prices, from the table that is installed with genai-prices. Nothing is fetched."""

from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    """All of them, those read from or written to the provider's cache included."""
    output: int = 0
    """Reasoning included."""
    cache_read: int = 0
    cache_write: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(*map(sum, zip(astuple(self), astuple(other), strict=True)))


def list_price_usd(model: str, address: str, tokens: Tokens) -> float | None:
    """None if the table lacks the model, or the service at `address`."""
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    try:
        return float(calc_price(usage, model, provider_api_url=address).total_price)
    except (LookupError, ValueError):  # The second is for counts that contradict one another.
        return None
