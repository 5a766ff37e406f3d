"""The `ravine` command."""

import signal
import sys

from ravine import _core


def main() -> int:
    """Run the command, and return its exit status."""
    # The command handles Ctrl-C itself; Python's handler would add a traceback afterwards.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.command(["ravine", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
