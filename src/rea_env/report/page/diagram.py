"""The types and their relations as an SVG picture."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from rea_env.report.coverage import Relation, TypeCoverage
from rea_env.report.page.layout import Layout, Slot, lay_out
from rea_env.report.page.markup import tag
from rea_env.report.wording import shortened

_WIDTH, _GUTTER, _MARGIN = 184, 96, 14
_HEAD, _ROW, _FOOT, _PADDING = 32, 18, 26, 10
_LOOP = 30
_FEWEST_ROWS = 6
_CHARACTERS = 19
_SMALLEST_SCALE = 0.7
_OPERATIONS = {"list": "list", "item": "read", "create": "create", "update": "edit", "delete": "delete"}


def draw(types: Sequence[TypeCoverage]) -> Element:
    """Each box links to the anchor `type-N`, where N is its index."""
    index = {each.name: number for number, each in enumerate(types)}
    rows = [_rows(each) for each in types]
    references = [
        (holder, index[relation.target], relation)
        for holder, each in enumerate(types)
        for relation in each.relations
        if relation.target in index
    ]
    owners_first = sorted(references, key=lambda reference: not reference[2].owns)
    layout = lay_out(
        [_HEAD + len(shown) * _ROW + _PADDING + _FOOT for shown in rows],
        [(holder, target) for holder, target, _ in owners_first],
    )
    slots = [*layout.boxes, *(lane for lanes in layout.lanes.values() for lane in lanes)]
    width = max(map(_left, slots)) + _WIDTH + 2 * _MARGIN + _LOOP
    height = round(max(slot.top + slot.height for slot in slots)) + 2 * _MARGIN
    return tag(
        "svg",
        tag("style", *(_highlight(number) for number in range(len(types)))),
        tag(
            "marker",
            tag("path", d="M0 0L8 4L0 8z"),
            id="arrow",
            refX=8,
            refY=4,
            markerWidth=8,
            markerHeight=8,
            markerUnits="userSpaceOnUse",
            orient="auto",
        ),
        (
            _edge(layout, holder, target, relation, rows[holder].index(relation.field))
            for holder, target, relation in references
        ),
        (_box(number, each, rows[number], layout.boxes[number]) for number, each in enumerate(types)),
        viewBox=f"{-_MARGIN} {-_MARGIN} {width} {height}",
        style=f"max-width:{width}px;min-width:{round(width * _SMALLEST_SCALE)}px",
        aria_label="The entity types, with arrows from each referring field to its target",
    )


def _highlight(number: int) -> str:
    return f"svg:has(#box-{number}:hover) .edge:not(.of-{number}){{opacity:.12}}"


def _rows(entity_type: TypeCoverage) -> list[str]:
    """The identity and every reference, then other fields while there is room."""
    kept = list(dict.fromkeys([entity_type.id_field, *(each.field for each in entity_type.relations)]))
    others = [
        name for name in dict.fromkeys(entity_type.computed_fields + entity_type.fields) if name not in kept
    ]
    room = max(_FEWEST_ROWS - len(kept), 0)
    if len(others) > room + 1:
        others[room:] = [f"and {len(others) - room} more"]
    return kept + others


def _left(slot: Slot) -> int:
    return slot.column * (_WIDTH + _GUTTER)


def _row_middle(row: int) -> float:
    return _HEAD + (_PADDING + _ROW) / 2 + row * _ROW


def _box(number: int, entity_type: TypeCoverage, rows: list[str], slot: Slot) -> Element:
    operations = (
        (tag("tspan", word, class_="on" if kind in entity_type.served else "off"), " ")
        for kind, word in _OPERATIONS.items()
    )
    box = tag(
        "g",
        tag("title", entity_type.name),
        tag("rect", width=_WIDTH, height=slot.height, rx=7),
        tag("path", class_="rule", d=f"M0 {_HEAD}h{_WIDTH}M0 {slot.height - _FOOT}h{_WIDTH}"),
        tag("text", shortened(entity_type.noun, _CHARACTERS), class_="noun", x=_PADDING, y=_HEAD / 2),
        tag("text", str(entity_type.entities), class_="mark", x=_WIDTH - _PADDING, y=_HEAD / 2),
        _fields(entity_type, rows),
        tag("text", operations, class_="operations", x=_WIDTH / 2, y=slot.height - _FOOT / 2),
        transform=f"translate({_left(slot)} {slot.top:.0f})",
    )
    return tag("a", box, id=f"box-{number}", class_="box", href=f"#type-{number}")


def _fields(entity_type: TypeCoverage, rows: list[str]) -> Iterator[Element]:
    marks = dict.fromkeys(entity_type.computed_fields, "ƒ")
    marks |= {each.field: "0..n" if each.many else "1" for each in entity_type.relations}
    marks[entity_type.id_field] = "key"
    linked = {each.field for each in entity_type.relations}
    for row, name in enumerate(rows):
        style = (
            "link" if name in linked else "field" if name in marks or name in entity_type.fields else "rest"
        )
        yield tag("text", shortened(name, _CHARACTERS), class_=style, x=_PADDING, y=_row_middle(row))
        if name in marks:
            yield tag("text", marks[name], class_="mark", x=_WIDTH - _PADDING, y=_row_middle(row))


def _edge(layout: Layout, holder: int, target: int, relation: Relation, row: int) -> Element:
    start, end = layout.boxes[holder], layout.boxes[target]
    rightwards = end.column >= start.column
    x, y = _left(start) + _WIDTH * rightwards, start.top + _row_middle(row)
    end_y = end.top + _HEAD / 2
    path = f"M{x} {y:.0f}"
    if holder == target:
        path += f"C{x + _LOOP} {y:.0f} {x + _LOOP} {end_y:.0f} {x} {end_y:.0f}"
    else:
        for slot in (*layout.lanes[holder, target], end):
            near, far = (_left(slot), _left(slot) + _WIDTH)[:: 1 if rightwards else -1]
            middle, level = (x + near) / 2, end_y if slot is end else slot.top
            # The last stretch is straight, so that the arrowhead lies along it.
            bend = near - (8 if rightwards else -8) * (slot is end)
            path += (
                f"C{middle} {y:.0f} {middle} {level:.0f} {bend} {level:.0f}H{near if slot is end else far}"
            )
            x, y = far, level
    style = "owns" if relation.owns else "embedded" if relation.embedded else "plain"
    return tag("path", d=path, class_=f"edge {style} of-{holder} of-{target}", marker_end="url(#arrow)")
