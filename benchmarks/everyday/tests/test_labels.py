from pantry import labels
from pantry.labels import Product


def test_label_heading():
    product = Product("Rolled Oats", 750, origin="Scotland", organic=True)
    assert labels.label_heading(product) == "Organic Rolled Oats, 750g (Scotland)"


def test_format_weight():
    assert labels.format_weight(250) == "250g"
    assert labels.format_weight(2500) == "2.5kg"


def test_parse_weight():
    assert labels.parse_weight("500g") == 500
    assert labels.parse_weight("1.5 kg") == 1500


def test_slugify():
    assert labels.slugify("Fruit & Nut Muesli") == "fruit-and-nut-muesli"


def test_shorten_keeps_short_text():
    assert labels.shorten("Brown rice") == "Brown rice"


def test_shorten_cuts_long_text():
    assert labels.shorten("Stoneground wholemeal bread flour") == "Stoneground wholemeal b…"


def test_highlight_allergens():
    assert labels.highlight_allergens(["wheat flour", "water"]) == ["WHEAT FLOUR", "water"]


def test_join_words():
    assert labels.join_words(["oats", "honey", "salt"]) == "oats, honey and salt"


def test_price_per_kg():
    assert labels.price_per_kg(180, 750) == 240
