"""The entry point of `rea-env` and of `python -m rea_env`."""

import sys


def main() -> None:
    try:
        from rea_env.cli import main as cli

        cli.main()
    except KeyboardInterrupt:
        # It came while the command line was being imported, before anything could report it.
        sys.exit(130)


if __name__ == "__main__":
    main()
