"""From a body that passes to one that a person would commit."""
