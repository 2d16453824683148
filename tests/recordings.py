"""The recordings of real applications that tests share."""

from pathlib import Path

CORPUS = Path(__file__).parent / "corpus"
APPLICATIONS = sorted(folder.name for folder in CORPUS.iterdir() if folder.is_dir())


def session(application):
    return CORPUS / application / "session.har.gz"


def probes(application):
    """The first run of each probe."""
    runs = sorted((CORPUS / application).glob("*.again.har.gz"))
    return [path.with_name(path.name.replace(".again", "")) for path in runs]
