import subprocess
import sys


def test_the_generated_pages_are_current(pytestconfig):
    script = pytestconfig.rootpath / "scripts" / "generate_docs.py"
    done = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
