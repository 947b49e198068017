"""Set up if need be, and run the server: `python3 scripts/serve.py FOLDER [options]`."""

import os
import subprocess
import sys

from environment import prepare, program

prepare(for_development=False)
command = [program("filesystem-mcp"), *sys.argv[1:]]
if os.name == "nt":  # where exec would leave the client holding a process that has ended
    sys.exit(subprocess.run(command).returncode)
os.execv(command[0], command)
