import sys

from minsum_app.cli import main

sys.exit(main())
