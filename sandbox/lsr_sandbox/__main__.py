"""Started by path, so that nothing has to be installed in the user's environment."""

import gc
import importlib.util
import os
import sys

if __name__ == "__main__":
    if sys.version_info < (3, 9):  # noqa: UP036 - the user's interpreter may be older
        sys.exit("LSR needs Python 3.9 or later to run tests")
    gc.disable()  # Imports leave little garbage, and `main` turns it on again after its own.
    # Loading the package by hand keeps the folder around it, LSR's own packages, off sys.path.
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [
        entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(folder)
    ]
    spec = importlib.util.spec_from_file_location(
        "lsr_sandbox", os.path.join(folder, "__init__.py")
    )
    assert spec and spec.loader
    sys.modules["lsr_sandbox"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["lsr_sandbox"])
    from lsr_sandbox.worker import main

    main(sys.argv[1])
