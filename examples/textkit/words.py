def count_words(text: str) -> dict[str, int]:
    """Count how often each word occurs in the text, ignoring case."""
    raise NotImplementedError


def slugify(title: str) -> str:
    """Turn a title into a URL slug: lower-case letters and digits, with words joined by "-"."""
    raise NotImplementedError
