"""`python -m leafid`."""

import sys

from leafid.cli.main import main

sys.exit(main())
