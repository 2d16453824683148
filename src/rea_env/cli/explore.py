"""`rea-env explore`: question a running application, and keep its answers as recordings."""

from __future__ import annotations

from itertools import chain
from pathlib import Path

import click

from rea_env.cli import options, output
from rea_env.cli.live import Flags, live_options
from rea_env.report.wording import counted, series

_BUDGET = 3000


@click.command("explore")
@click.argument("directory", metavar="DIR", default=".")
@live_options
@options.output_options
def command(directory: str, live: Flags) -> None:
    """Call the running application on the routes of the folder DIR, and record what it answers.

    Without --writes only reads are sent. The default budget is 3000 calls.
    """
    explore_folder(directory, live)


def explore_folder(directory: str, flags: Flags) -> None:
    from rea_env import files
    from rea_env.cli.live_visit import Visit
    from rea_env.errors import InvalidRequest
    from rea_env.explore.plan import explore, steps_of
    from rea_env.folder.folder import Folder
    from rea_env.manifest.options import ManifestOptions

    if Path(directory).is_file():
        raise InvalidRequest(
            f"{directory} is a file, and explore adds recordings to a folder",
            f"Make one with `rea-env init {directory} DIR`.",
        )
    folder = Folder(Path(directory))
    # A second exploration has more recordings before it, and so draws other values.
    visit = Visit(
        folder, folder.manifest(ManifestOptions()), flags, budget=_BUDGET, seed=len(folder.recordings)
    )
    visit.describe_as_set()
    session, instance = visit.session, visit.instance
    if flags.dry_run:
        visit.plan([step.name for step in steps_of(session)])
        return
    files.check_writable(next(iter(folder.recordings.values()), folder.settings_file.path))
    try:
        with visit.running():
            explore(session)
    finally:
        for timeline in session.timelines:
            visit.save("explore", timeline)
    visit.finish()
    barred = {str(route): why for route in session.routes if (why := instance.guard.bars(route))}
    called = {found[0] for one in chain(*session.timelines) if (found := session.routes.match(one))}
    uncalled = [str(route) for route in session.routes if route not in called and str(route) not in barred]
    recorded = sum(map(len, session.timelines))
    document = {
        "status": "explored",
        "calls": instance.calls,
        "budget": instance.budget,
        "recorded": recorded,
        "resets": instance.resets,
        "seed": visit.seed,
        "recordings": list(map(str, visit.saved)),
        "continues": bool(session.continued),
        "unfinished": instance.cut_short,
        "openapi": session.description,
        "uncalled": uncalled,
        "barred": barred,
    }

    def show() -> None:
        output.say(
            f"Sent {counted(instance.calls, 'call')} to {visit.url}, and kept {recorded} in "
            f"{counted(len(visit.saved), 'new recording')} under {folder.path / 'recordings'}."
        )
        if session.continued:
            output.say(
                "The data was as an earlier recording left it, so the settings say that these continue it."
            )
        if session.description:
            output.say(f"Took parameters and members from the OpenAPI document at {session.description}.")
        if uncalled:
            output.paragraph(f"No call was recorded of {series(uncalled, most=4)}.")
        for why in dict.fromkeys(barred.values()):
            routes = [route for route in barred if barred[route] == why]
            output.paragraph(f"Left alone, because {why}: {series(routes, most=4)}.")
        if instance.cut_short:
            output.paragraph(f"A larger --budget would let it finish: {'; '.join(instance.cut_short)}.")
        output.next_step("rea-env", "check", directory)

    output.emit(document, show)
