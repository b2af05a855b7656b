import os
import subprocess
import sys


def test_a_platform_that_cannot_start_gives_advice_and_no_abort():
    environment = os.environ | {"QT_QPA_PLATFORM": "absent"}
    done = subprocess.run([sys.executable, "-m", "minsum_app"], env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "apt install" in done.stderr
