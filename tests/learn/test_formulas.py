"""Fields that are worked out from others, or that count up inside a text."""

from tests.learn.transcripts import Played, line

AMOUNTS = [(3, 5), (9, 4), (7, 7), (1, 6), (12, 2), (8, 3), (2, 9), (6, 1)]


def part(number, held, level):
    fields = {"name": f"Part {'ABCDEFGHI'[number - 1]}", "held": held, "level": level}
    return {"id": number, "reference": f"P-{number:04}", **fields, "short": level > held}


def workshop(make):
    parts, new = [make(number, *pair) for number, pair in enumerate(AMOUNTS, 1)], make(9, 40, 30)
    return Played(
        line("GET /api/parts", parts),
        line("GET /api/parts/1", parts[0]),
        line("POST /api/parts", new, 201, {name: new[name] for name in ("name", "held", "level")}),
        line("GET /api/parts/9", new),
        line("PATCH /api/parts/9", make(9, 41, 30), sent={"held": 41}),
        line("GET /api/parts/9", make(9, 41, 30)),
    )


def test_a_flag_that_compares_two_fields_follows_either():
    app = workshop(part)
    answer = app.answer("PATCH /api/parts/2", {"held": 1})
    assert (answer.body["short"], answer.approximate) == (True, ())
    assert app("POST /api/parts", {"name": "Shim", "held": 1, "level": 2})["short"] is True


def test_products_and_differences_follow_their_operands():
    app = workshop(
        lambda n, held, level: part(n, held, level) | {"worth": held * level, "spare": held - level}
    )
    changed = app("PATCH /api/parts/2", {"held": 100})
    assert (changed["worth"], changed["spare"]) == (400, 96)


def test_a_reference_number_counts_up():
    app = workshop(part)
    made = [app.answer("POST /api/parts", {"name": name, "held": 1, "level": 2}) for name in ("Shim", "Cog")]
    assert [(each.body["reference"], each.approximate) for each in made] == [("P-0009", ()), ("P-0010", ())]


def test_an_end_lies_a_duration_after_its_start():
    def visit(number, hour, minutes):
        start, end = (f"2026-04-01T{hour}:{minute:02}:00Z" for minute in (0, minutes))
        return {"id": number, "start": start, "minutes": minutes, "end": end}

    new = visit(4, 13, 20)
    app = Played(
        line("GET /api/visits", [visit(1, 10, 30), visit(2, 11, 45), visit(3, 12, 30)]),
        line("POST /api/visits", new, 201, {"start": new["start"], "minutes": 20}),
        line("GET /api/visits/4", new),
    )
    assert (
        app("POST /api/visits", {"start": "2026-05-02T23:30:00Z", "minutes": 90})["end"]
        == "2026-05-03T01:00:00Z"
    )


def test_amounts_that_are_stored_with_two_decimals_are_written_and_multiplied_so():
    def row(id, price, count):
        return {"id": id, "price": f"{price:.2f}", "count": count, "amount": f"{price * count:.2f}"}

    rows = [row(1, 4.5, 7), row(2, 12.25, 3), row(3, 8, 5), row(4, 1.1, 9)]
    app = Played(
        line("GET /api/lines", rows),
        line("POST /api/lines", row(5, 9.25, 6), 201, {"price": 9.25, "count": 6}),
        line("GET /api/lines", [*rows, row(5, 9.25, 6)]),
    )
    assert app("POST /api/lines", {"price": 4.8, "count": 3}) == row(5, 4.8, 3)


def test_of_two_fields_that_give_each_other_the_one_that_moved_is_computed():
    def bin(number, size, used):
        return {
            "id": number,
            "name": f"Bin {'ABCDEFGH'[number - 1]}",
            "size": size,
            "used": used,
            "free": size - used,
        }

    bins = [bin(number, 10 + size, used) for number, (size, used) in enumerate(AMOUNTS, 1)]
    app = Played(
        line("GET /api/bins", bins),
        line("PATCH /api/bins/1", bin(1, 13, 8), sent={"used": 8}),
        line("GET /api/bins/1", bin(1, 13, 8)),
    )
    assert app("PATCH /api/bins/2", {"used": 1}) == bin(2, 19, 1)
