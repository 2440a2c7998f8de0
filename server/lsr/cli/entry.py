"""Where the `lsr` command starts. It imports nothing until it can catch a Ctrl-C."""

import signal
import sys


def start() -> int:
    try:
        from lsr.cli.main import main

        return main()
    except KeyboardInterrupt:
        if "--json" in sys.argv:
            from lsr.cli.printing import show_failure

            return show_failure("error", "Interrupted.", command=sys.argv[1], as_json=True)
        print("lsr: Interrupted.", file=sys.stderr)
        return 2
    finally:  # A second Ctrl-C would end in a traceback, and leave the sandbox half cleared away.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
