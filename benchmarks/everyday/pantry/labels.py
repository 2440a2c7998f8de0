"""Text for shelf and jar labels."""

import re
from dataclasses import dataclass

ALLERGENS = {"barley", "celery", "egg", "milk", "mustard", "oats", "sesame", "soya", "wheat"}


@dataclass
class Product:
    name: str
    grams: int
    origin: str | None = None
    organic: bool = False


def label_heading(product: Product) -> str:
    """Build the top line of a shelf label."""
    name = f"Organic {product.name}" if product.organic else product.name
    heading = f"{name}, {format_weight(product.grams)}"
    if product.origin:
        heading += f" ({product.origin})"
    return heading


def format_weight(grams: int) -> str:
    """Show a weight in grams, or in kilograms from 1kg up."""
    if grams < 1000:
        return f"{grams}g"
    return f"{grams / 1000:g}kg"


def parse_weight(text: str) -> int | None:
    """Read a weight such as '500g' or '1.5 kg' as grams, or return None."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(kg|g)", text.strip().lower())
    if match is None:
        return None
    amount, unit = match.groups()
    return round(float(amount) * (1000 if unit == "kg" else 1))


def slugify(name: str) -> str:
    """Turn a product name into the last part of its web address."""
    words = re.findall(r"[a-z0-9]+", name.lower().replace("&", " and "))
    return "-".join(words)


def shorten(text: str, width: int = 24) -> str:
    """Cut text to fit a label, ending in an ellipsis if it was cut."""
    if len(text) <= width:
        return text
    return text[: width - 1].rstrip() + "…"


def highlight_allergens(ingredients: list[str]) -> list[str]:
    """Put the ingredients that name an allergen in capitals."""
    result = []
    for ingredient in ingredients:
        words = set(ingredient.lower().split())
        result.append(ingredient.upper() if words & ALLERGENS else ingredient)
    return result


def join_words(items: list[str]) -> str:
    """Join items as in a sentence: 'oats, honey and salt'."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def price_per_kg(pence: int, grams: int) -> int:
    """Return the unit price in pence per kilogram."""
    if grams <= 0:
        raise ValueError("weight must be positive")
    return round(pence * 1000 / grams)
