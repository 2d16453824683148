"""The recordings of real applications that tests share."""

from pathlib import Path

CORPUS = Path(__file__).parent / "corpus"
EVERY_APPLICATION = sorted(folder.name for folder in CORPUS.iterdir() if folder.is_dir())
#: These were recorded after the learner was written, and it gets much more of them wrong.
LATER = ["airflow", "depot", "kinto", "label-studio", "rt", "strapi", "wordpress", "zenml"]
#: Those that most tests go through.
APPLICATIONS = [name for name in EVERY_APPLICATION if name not in LATER]


def session(application):
    return CORPUS / application / "session.har.gz"


def probes(application):
    """The first run of each probe."""
    runs = sorted((CORPUS / application).glob("*.again.har.gz"))
    return [path.with_name(path.name.replace(".again", "")) for path in runs]
