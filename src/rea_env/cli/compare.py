"""`rea-env compare`: measure an environment against other recordings of its application."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from rea_env.cli import options, output

if TYPE_CHECKING:
    from rea_env.report.compare import ComparedCall, Comparison, Score

_DIFFERENCES_SHOWN = 8
_VALUE_WIDTH = 72


class _ManyProbes(click.Command):
    """Lets `--probe` take every file that follows it, as a shell expands `--probe probes/*.har`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            if spelled[-2:-1] == ["--probe"] and not word.startswith("-"):
                spelled.append("--probe")
            spelled.append(word)
        return super().parse_args(ctx, spelled)


def _share(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise click.BadParameter("give a share such as 0.8, or a percentage such as 80%.")
    return round(number / 100, 12) if text.endswith("%") or number > 1 else number


@click.command("compare", cls=_ManyProbes)
@options.source_options
@click.option(
    "--probe",
    "probes",
    metavar="FILE...",
    multiple=True,
    required=True,
    help="Other recordings of the application, each begun from the capture's starting data.",
)
@click.option(
    "--min-exact",
    metavar="SHARE",
    callback=_share,
    help="Exit 1 below this share of exact calls: 0.8 or 80%.",
)
@click.option(
    "--ignore",
    metavar="MEMBER",
    multiple=True,
    help="Do not judge members of this name, or TOOL:MEMBER. Repeatable.",
)
@options.output_options
def command(
    source: str | None,
    probes: tuple[str, ...],
    min_exact: float | None,
    ignore: tuple[str, ...],
    **settings: Any,
) -> None:
    """Measure fidelity: send each probe's calls to the environment learned from SOURCE, and show
    where its answers differ from the application's.

    Generated ids, tokens, cursors and clocks are mapped to the environment's own.
    """
    from rea_env import files
    from rea_env.report.compare import compare

    if source is None and not settings["example"]:
        raise click.UsageError("Name the recording before --probe, which takes every file after it.")
    options.source_path(source, settings["example"])
    with output.progress("Reading the probes"):
        recordings = {path: files.read_capture(path) for path in probes}
    environment = options.load_environment(source, require_state=False, **settings)
    warnings = [*environment.warnings]
    warnings += [f"{path}: {warning}" for path, probe in recordings.items() for warning in probe.warnings]
    for warning in warnings:
        output.warn(warning)
    with output.progress("Comparing"):
        comparison = compare(environment, recordings, ignore=ignore)
    exact = comparison.score.exact
    passed = min_exact is None or exact >= min_exact
    output.emit(
        {"passed": passed, "min_exact": min_exact, **comparison.document()}, lambda: _show(comparison)
    )
    if not passed:
        remedy = "`rea-env report` says what to record next."
        click.echo(
            f"error: {exact:.1%} of calls are exact, below --min-exact {min_exact:.1%}. {remedy}", err=True
        )
        raise click.exceptions.Exit(1)


def _show(comparison: Comparison) -> None:
    for probe in comparison.probes:
        for call in probe.misses:
            _show_call(probe.name, call)
    rows = [[probe.name, *_cells(probe.score), probe.skipped] for probe in comparison.probes]
    if len(rows) > 1:
        rows.append(["all", *_cells(comparison.score), sum(probe.skipped for probe in comparison.probes)])
    output.table(["Probe", "Calls", "Exact", "Status", "Values", "Silent", "Skipped"], rows)


def _cells(score: Score) -> list[object]:
    return [
        score.calls,
        *(f"{share:.1%}" for share in (score.exact, score.status, score.values, score.silent)),
    ]


def _show_call(probe: str, call: ComparedCall) -> None:
    from rea_env.authoring.notation import excerpts

    output.say(
        f"{probe} #{call.ordinal}  {call.method} {call.target}  [{call.tool or 'no tool'}, {call.source}]"
    )
    if call.refusal:
        output.say(f"  {call.refusal}")
    for difference in call.differences[:_DIFFERENCES_SHOWN]:
        expected, actual = excerpts(difference.expected, difference.actual, _VALUE_WIDTH)
        output.say(f"  {difference.pointer}: expected {expected}, got {actual}")
    if rest := call.differences[_DIFFERENCES_SHOWN:]:
        output.say(f"  and {len(rest)} more, which --json lists")
    output.say()
