from itertools import combinations, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from rea_env.report.page.layout import lay_out

BOXES = st.integers(0, 7)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(60, 300), min_size=8, max_size=8), st.lists(st.tuples(BOXES, BOXES), max_size=20))
def test_nothing_overlaps_and_references_cross_one_column_at_a_time(heights, references):
    layout = lay_out(heights, references)

    slots = {*layout.boxes, *(lane for lanes in layout.lanes.values() for lane in lanes)}
    assert all(slot.top >= 0 and slot.column >= 0 for slot in slots)
    for upper, lower in combinations(sorted(slots, key=lambda slot: slot.top), 2):
        assert upper.column != lower.column or upper.top + upper.height < lower.top
    for holder, target in references:
        if holder != target:
            route = [layout.boxes[holder], *layout.lanes[holder, target], layout.boxes[target]]
            assert all(abs(left.column - right.column) == 1 for left, right in pairwise(route))
