"""Counts, quotes, spans of time and risks, as the terminal, the pages and the reports write them."""


def span_text(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s"


def risk_text(risk: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    return "<1%" if risk < 0.01 else ">99%" if risk > 0.99 else f"{risk:.0%}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shortened(text: str, longest: int) -> str:
    return text[:longest] + "…" * (len(text) > longest)
