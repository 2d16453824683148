"""Singulars, plurals and stems."""

import pytest

from rea_env import lexicon

NOUNS = (
    "movie:movies person:people child:children category:categories status:statuses address:addresses "
    "cookie:cookies cache:caches drive:drives shelf:shelves index:indexes analysis:analyses campus:campuses "
    "tax:taxes quota:quotas menu:menus sku:skus alias:aliases database:databases warehouse:warehouses "
    "bid:bids grid:grids case:cases batch:batches schema:schemas response:responses hero:heroes"
)


@pytest.mark.parametrize(("one", "many"), [pair.split(":") for pair in NOUNS.split()])
def test_both_numbers_of_a_noun_are_one(one, many):
    assert lexicon.singular(many) == lexicon.singular(one) == one
    assert lexicon.is_plural(many)
    assert lexicon.stem(f"{one}_id") == lexicon.stem(f"{one}IDs") == lexicon.stem(many)
    assert lexicon.refers_to(f"main_{one}_id", many)


def test_other_nouns_stay_apart():
    assert not lexicon.refers_to("movie_id", "moves")
    assert not lexicon.refers_to("grid_id", "bids")
    assert lexicon.plural("work person") == "work people"
