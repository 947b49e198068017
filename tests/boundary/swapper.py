"""Run as a program: swaps `box` and `note.txt` in a root for links that lead out, until its input closes."""

import os
import random
import shutil
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from tests.boundary.support import link_folder

INSIDE = "needle,word\n1,inside\n"


def linger():
    time.sleep(random.choice((0, 0, 0.0002, 0.002)))


def swap_folder(root, outside):
    box, parked, link = root / "box", root / "parked", root / "link"
    link_folder(outside, link)
    while True:
        for leaving, arriving in ((parked, link), (link, parked)):
            while not attempt(os.rename, box, leaving):
                pass
            while not attempt(os.rename, arriving, box):
                shutil.rmtree(box, ignore_errors=True)  # the server made a new one in the gap
            linger()


def swap_file(root, outside):
    note, next_one = root / "note.txt", root / "next"
    while True:
        attempt(os.symlink, outside / "file.csv", next_one)
        attempt(os.replace, next_one, note)
        linger()
        attempt(os.unlink, next_one)
        with suppress(OSError), next_one.open("x") as file:
            file.write(INSIDE)
        attempt(os.replace, next_one, note)
        linger()


def attempt(action, *arguments):
    with suppress(OSError):
        action(*arguments)
        return True
    return False


if __name__ == "__main__":
    for swap in (swap_folder, swap_file):
        threading.Thread(target=swap, args=list(map(Path, sys.argv[1:])), daemon=True).start()
    sys.stdin.read()
