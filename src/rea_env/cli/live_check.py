"""`rea-env check --live`: fidelity on fresh calls, and the shortest sequence for each kind of difference."""

from __future__ import annotations

import random
import sys
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from typing import TYPE_CHECKING

import simplejson

from rea_env import files
from rea_env.authoring.checking.watch import printing_to, respond_within
from rea_env.check import ComparedCall, Reply, answer_of, target_of
from rea_env.cli import output
from rea_env.cli.live import Flags
from rea_env.cli.live_visit import Visit
from rea_env.conventions.request import request_in
from rea_env.errors import InvalidRequest
from rea_env.explore.copy import Copy, Judged
from rea_env.explore.proof import STEPS, Proof, prove
from rea_env.jsonvalue import ABSENT, Json, dumps
from rea_env.report import live as stored
from rea_env.report.wording import counted, shortened

if TYPE_CHECKING:
    from rea_env.api import Environment
    from rea_env.capture.exchange import Exchange
    from rea_env.explore.route import Route
    from rea_env.runtime.episode import Episode

_BUDGET = 2000
_SHOWN = 20
_WIDTH = 160


def visit_of(environment: Environment, flags: Flags, budget: int, seconds: float) -> tuple[Visit, Copy]:
    folder = environment.folder
    if folder is None:
        raise InvalidRequest("--live keeps its recordings in a folder", "Make one with `rea-env init`.")
    visit = Visit(folder, environment.manifest, flags, budget=budget, seed=random.randrange(1_000_000))

    def respond(episode: Episode, request: Exchange) -> Reply:
        with printing_to(sys.stderr):
            return respond_within(seconds, episode, request)

    return visit, Copy(environment, respond, visit.as_recorded, folder.settings.check.ignore)


def check_live(environment: Environment, tools: Sequence[str], flags: Flags, seconds: float) -> None:
    """Exits with 1 if any call differs."""
    visit, copy = visit_of(environment, flags, _BUDGET, seconds)
    focus = [route for route in visit.session.routes if _is_among(environment, route, tools)]
    if tools and not focus:
        raise InvalidRequest(
            f"No recorded route is like {' or '.join(tools)}", "Give a part of a tool's name or path."
        )
    if flags.dry_run:
        visit.plan(STEPS[: 2 + flags.writes])
        return
    files.check_writable(visit.folder.path / stored.FILE)
    proof = Proof()
    with visit.running():
        prove(visit.session, copy, proof, focus)
    findings = [_finding(visit, found) for found in sorted(proof.findings.values(), key=len)]
    result = _result(visit, proof) if proof.sequences else None
    # A figure for some tools, or for a run that was cut short, does not stand for the folder.
    if result is not None and not tools and visit.failure is None:
        text = simplejson.dumps(asdict(result), indent=1) + "\n"
        files.write_atomically(visit.folder.path / stored.FILE, text.encode(), mode=0o666)
    visit.finish()
    if result is None:
        raise InvalidRequest(
            "No call could be drawn that the recordings do not show already",
            "Give --writes, or a larger --budget.",
        )
    total = result.total
    document = {
        **asdict(result),
        "calls": total.calls,
        "exact": total.exact / total.calls,
        "sure_and_wrong": total.sure_and_wrong,
        "aimed_calls": sum(map(len, proof.aimed)),
        "differences": findings,
        "unshortened": proof.unshortened,
    }
    output.emit(document, lambda: _show(result, findings, proof.unshortened))
    if total.exact < total.calls or findings or proof.unshortened:
        raise SystemExit(1)


def _is_among(environment: Environment, route: Route, tools: Sequence[str]) -> bool:
    served = environment.world.router.match(*request_in(route.sample)) if route.sample else None
    names = f"{route} {route.tool.name} {served[0].name if served else ''}".lower()
    return any(tool.lower() in names for tool in tools)


def _result(visit: Visit, proof: Proof) -> stored.LiveResult:
    sequences = [[call for _, call in sequence] for sequence in proof.sequences]
    low, high = stored.interval([(len(one), sum(call.exact for call in one)) for one in sequences])
    return stored.LiveResult(
        "rea-live-check/v1",
        date.today().isoformat(),
        # Taken now, since the recordings that this check has added are no change by anybody.
        stored.digest_of(visit.folder),
        visit.seed,
        visit.flags.writes,
        len(sequences),
        low,
        high,
        stored.tally(sequences),
    )


def call_document(exchange: Exchange, verdict: ComparedCall | None) -> dict[str, Json]:
    """`exchange` must have been through the scrubber."""
    asked: dict[str, Json] = {
        "method": exchange.method,
        "target": target_of(exchange),
        "tool": None,
        "differences": [],
    }
    judged = {} if verdict is None else {**verdict.document(), "sure": verdict.sure}
    judged.pop("ordinal", None)
    sent = {} if exchange.request_body is ABSENT else {"body": exchange.request_body}
    refusal = {} if exchange.succeeded else {"answer": answer_of(exchange)}
    return {**asked, **judged, **sent, "status": exchange.status, **refusal}


def _finding(visit: Visit, found: list[Judged]) -> dict[str, Json]:
    exchanges, verdicts = zip(*found, strict=True)
    path = visit.save(f"live-{verdicts[-1].tool or 'call'}", exchanges)
    return {"recording": str(path), "calls": list(map(call_document, visit.as_recorded(exchanges), verdicts))}


def line_of(call: Json) -> str:
    body = f" {shortened(dumps(call['body']), 2 * _WIDTH)}" if "body" in call else ""
    return f"{call['method']} {call['target']}{body} -> {call['status']}"


def show_differences(call: Json, most: int) -> None:
    for difference in call["differences"][:most]:
        theirs, ours = (
            shortened(dumps(difference[side]), _WIDTH) if side in difference else "nothing"
            for side in ("expected", "actual")
        )
        output.say(f"    {difference['pointer']}: live {theirs}, copy {ours}")
    if rest := len(call["differences"][most:]):
        output.say(f"    and {rest} more")
    if "refusal" in call:
        output.say(f"    {shortened(call['refusal'], 2 * _WIDTH)}")


def _show(result: stored.LiveResult, findings: list[Json], unshortened: int) -> None:
    for finding in findings[:_SHOWN]:
        output.say(finding["recording"])
        for call in finding["calls"]:
            answer = shortened(dumps(call["answer"]), _WIDTH) if "answer" in call else ""
            output.say(f"  {line_of(call)} {answer}".rstrip())
            show_differences(call, 3)
    if rest := len(findings[_SHOWN:]):
        output.say(f"Also recorded: {counted(rest, 'more difference')}.")
    if unshortened:
        output.say(f"The budget left no calls to shorten {counted(unshortened, 'more difference')}.")
    if findings:
        output.say()
    tools = sorted(result.tools, key=lambda tool: tool.exact - tool.calls)
    rows = [(tool.name, tool.calls, tool.exact, tool.sure_and_wrong) for tool in tools]
    output.table(["Tool", "Calls", "Exact", "Sure and wrong"], rows)
    output.say()
    output.say(f"{result.summary()} Seed {result.seed}.")
    if findings:
        output.say("`rea-env check` replays the new recordings, and fails until each is mended.")
