"""`rea-env conformance`: check a running server against the conformance cases that apply to it."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

import click

from rea_env.cli import options, output
from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import Json

if TYPE_CHECKING:
    from rea_env_conformance.case import Case
    from rea_env_conformance.runner import Result, Runner


@click.command()
@click.argument("url", required=False)
@click.option("--only", metavar="PREFIX", multiple=True, help="Run the cases whose id starts so. Repeatable.")
@click.option("--yes", is_flag=True, help="Run the cases that reset and replace the server's state too.")
@click.option(
    "--specimen", metavar="FILE", help="Instead, write the capture that the fullest check needs served."
)
@options.output_options
def command(url: str | None, only: tuple[str, ...], yes: bool, specimen: str | None) -> None:
    """Check the agent environment server at URL, ours or another's.

    The exit status is 1 if it breaks a must. A broken should is only reported.
    """
    if specimen is not None and url is None:
        return _write_specimen(specimen)
    if url is None or specimen is not None:
        raise click.UsageError("Give a server's URL, or --specimen FILE.")

    from rea_env_conformance.drivers.remote import RemoteDriver
    from rea_env_conformance.runner import Runner

    base, cases = _base_url(url), _chosen(only)
    runner = Runner(RemoteDriver(base), control_token=os.environ.get("REA_CONTROL_TOKEN"))
    try:
        changing = sum(runner.unmet(case) == ["changes"] for case in cases)
    except OSError as error:
        remedy = "Start a server with `rea-env serve`, and give the URL that it prints."
        raise InvalidRequest(f"Cannot connect to {base}: {error}", remedy) from error
    runner.may_change = changing > 0 and _consent(base, changing, yes)
    results = _run(runner, cases)
    output.emit(_document(base, results), lambda: _show(base, results))
    raise SystemExit(1 if _failures(results, "must") else 0)


def _write_specimen(path: str) -> None:
    from rea_env.files import write_atomically
    from rea_env_conformance.specimen import capture

    if os.path.lexists(path):
        raise InvalidRequest(f"{path} exists already", "Name a new file.")
    write_atomically(path, capture(), mode=0o644)
    output.emit({"status": "written", "path": path}, lambda: output.next_step("rea-env", "serve", path))


def _base_url(url: str) -> str:
    """The URL beneath which the routes are, from that one or from the MCP endpoint's."""
    from rea_env_transports.client import mcp_endpoint

    parts = urlsplit(mcp_endpoint(url))
    path = quote(parts.path.rstrip("/").removesuffix("/mcp"), safe="/%:@+=~")
    try:
        authority = parts.netloc.rpartition("@")[2].encode("idna").decode()
    except UnicodeError as error:
        raise InvalidRequest(f"{url} has no valid host", "Give the URL that the server printed.") from error
    return f"{parts.scheme}://{authority}{path}"


def _chosen(prefixes: tuple[str, ...]) -> list[Case]:
    from rea_env_conformance.case import all_cases

    for prefix in prefixes:
        if not any(case.id.startswith(prefix) for case in all_cases()):
            topics = ", ".join(dict.fromkeys(map(_topic, all_cases())))
            raise InvalidRequest(f"No case's id starts with {prefix}", f"Ids start with one of: {topics}.")
    return [case for case in all_cases() if case.id.startswith(prefixes or "")]


def _consent(base: str, count: int, given: bool) -> bool:
    output.warn(f"{count} of the cases reset or replace the state of {base}: what it holds now is lost.")
    if given:
        return True
    if sys.stdin.isatty() and sys.stderr.isatty():
        return click.confirm("Run them?", err=True)
    output.warn("They are skipped. Give --yes to run them.")
    return False


def _run(runner: Runner, cases: Sequence[Case]) -> list[Result]:
    results = []
    for number, case in enumerate(cases, 1):
        with output.progress(f"Case {number} of {len(cases)}"):
            results.append(runner.run(case))
    return results


def _topic(case: Case) -> str:
    return case.id.partition("/")[0]


def _failures(results: Sequence[Result], level: str) -> list[Result]:
    return [result for result in results if result.outcome == "failed" and result.case.level == level]


def _counts(results: Sequence[Result]) -> dict[str, int]:
    outcomes = Counter(result.outcome for result in results)
    return {
        "passed": outcomes["passed"],
        "failed_must": len(_failures(results, "must")),
        "failed_should": len(_failures(results, "should")),
        "skipped": outcomes["skipped"],
    }


def _document(base: str, results: Sequence[Result]) -> Json:
    cases = [
        {
            "id": result.case.id,
            "level": result.case.level,
            "source": result.case.source,
            "rule": result.case.rule,
            "outcome": result.outcome,
            "detail": result.detail or None,
        }
        for result in results
    ]
    conforms = not _failures(results, "must")
    return {"url": base, "conforms": conforms, "summary": _counts(results), "cases": cases}


def _show(base: str, results: Sequence[Result]) -> None:
    if failures := _failures(results, "must") + _failures(results, "should"):
        rows = []
        for (level, rule), alike in groupby(failures, lambda result: (result.case.level, result.case.rule)):
            first, *others = alike
            name = f"{first.case.id} and {len(others)} more" if others else first.case.id
            rows.append((level, rule, name, first.detail))
        output.table(["Level", "Rule", "Case", "What happened"], rows, title="Failed")
        output.say()
    if reasons := Counter(result.detail for result in results if result.outcome == "skipped"):
        output.table(["Because", "Cases"], reasons.most_common(), title="Skipped")
        output.say()
    by_topic: dict[str, list[Result]] = {}
    for result in results:
        by_topic.setdefault(_topic(result.case), []).append(result)
    totals = [(topic, *_counts(some).values()) for topic, some in (*by_topic.items(), ("all", results))]
    output.table(["Topic", "Passed", "Must failed", "Should failed", "Skipped"], totals)
    output.say()
    verdict = "breaks a must" if _failures(results, "must") else "keeps every must that was checked"
    output.say(f"{base} {verdict}.")
