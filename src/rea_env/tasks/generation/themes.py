"""Model-written words of which invented titles and remarks are made.

Faker's own give "Magenta Info-Mediaries", which no colleague would write.
"""

QUALITIES = """
    annual quarterly monthly weekly nightly spring summer autumn winter morning evening weekend holiday
    north south east west central coastal regional local overseas downtown riverside hillside harbour
    airport garden market studio campus island valley meadow orchard lakeside mountain
    internal public shared mobile online printed manual express premium basic standard compact spare
    pilot trial urgent seasonal backup main second final early late visitor partner supplier volunteer
    billing payroll shipping travel safety training sales support design research hiring storage
    """.split()  # noqa: SIM905

THINGS = """
    report review audit survey forecast budget roadmap checklist handbook guide catalog calendar schedule
    newsletter campaign launch rollout upgrade migration cleanup inventory delivery shipment estimate
    contract proposal briefing workshop meetup tour fair showcase portal dashboard archive library
    gallery directory register ledger tracker planner form template summary digest bulletin notice
    policy program service desk office kit bundle collection series route map signage display refresh
    """.split()  # noqa: SIM905

VERBS = ("review", "update", "check", "finish", "prepare", "approve", "share", "simplify", "plan", "test")

SENTENCES = (
    "We should {task} before {day}.",
    "{person} asked us to {task}.",
    "Waiting for {person} to {task}.",
    "Agreed with {person} on {day}.",
    "{person} will check the {thing} in {month}.",
    "The {thing} needs another look on {day}.",
    "Ask {person} about the {thing}.",
    "Needed for the {thing} in {month}.",
    "On hold until the {thing} is ready.",
    "{person} has the details from the {thing}.",
)
