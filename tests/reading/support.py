"""Following continuations, as a model that sees only the text would."""

import re

MAX_OUTPUT = 1500


def pages(server, tool, **arguments):
    results = server.pages(tool, **arguments)
    assert max(len(result.text) for result in results) <= MAX_OUTPUT
    return results


def joined_lines(results, *, numbered=False):
    """Put a line that was cut together again."""
    lines, goes_on = [], False
    for result in results:
        shown = result.lines
        if goes_on and shown:
            piece = shown.pop(0)
            lines[-1] += re.sub(r"^\d+: ", "", piece) if numbered else piece
        lines += shown
        goes_on = "The line goes on." in result.text or (goes_on and not result.lines)
    return lines


def random_lines(random, count, alphabet="abc é€"):
    lengths = random.choices([0, 1, 30, 200, MAX_OUTPUT - 250, 3 * MAX_OUTPUT], [4, 2, 20, 5, 1, 1], k=count)
    return ["".join(random.choices(alphabet, k=random.randint(n * 4 // 5, n))) for n in lengths]
