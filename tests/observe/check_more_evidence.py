"""More evidence makes no tool worse: `python -m tests.observe.check_more_evidence APP_DIR...`.

Each application is learned from its session, and again with its probes as further timelines. No tool may
lose its plan, or answer fewer of the probes' calls exactly.
"""

import sys
from collections import Counter
from pathlib import Path

from rea_env import api, files
from rea_env.capture.timelines import joined
from rea_env.report.compare import compare


def compared_calls(environment, probes):
    compared = compare(environment, probes).probes
    return {(probe.name, call.ordinal): call for probe in compared for call in probe.calls}


def worse_tools(session, probes):
    """What became worse, in words."""
    alone = api.from_capture(session)
    together = api.from_capture(joined([[session], *([probe] for probe in probes.values())]))
    lost = alone.model.plans.keys() & together.model.withheld.keys()
    before, after = compared_calls(alone, probes), compared_calls(together, probes)
    gains = Counter()
    for key in before.keys() & after.keys():
        gains[before[key].tool] += after[key].exact - before[key].exact
    return [f"{tool} is withheld" for tool in sorted(lost)] + [
        f"{tool} answers {-gain} fewer calls exactly"
        for tool, gain in sorted(gains.items(), key=str)
        if gain < 0
    ]


def main(folders):
    failed = False
    for folder in map(Path, folders):
        names = [path.name.replace(".again", "") for path in sorted(folder.glob("*.again.har"))]
        probes = {name: files.read_capture(folder / name) for name in names}
        worse = worse_tools(files.read_capture(folder / "session.har"), probes)
        print(f"{folder.name}: {'; '.join(worse) or 'ok'}", flush=True)
        failed |= bool(worse)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
