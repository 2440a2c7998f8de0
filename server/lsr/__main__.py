import sys

from lsr.cli.main import main

sys.exit(main())
