#!/usr/bin/env python3
"""Draws docs/screens.svg from the screens of a night with the real Claude Code.

Run it from the repository's root. It needs what that test needs, which .ci/run installs.
"""

import ast
import html
import os
import re
import subprocess
from pathlib import Path

COLOURS = {31: "#ff7b72", 32: "#7ee787", 33: "#e3b341", 36: "#79c0ff"}


def as_svg(screen: str, top: int) -> str:
    """Turns tmux's text, with its colour codes, into lines of SVG."""
    out = [f'<rect y="{top}" width="700" height="{len(screen.splitlines()) * 18 + 16}" rx="6" fill="#0d1117"/>']
    colour, weight, opacity = "#e6edf3", "normal", 1.0
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, text in re.findall(r"\x1b\[([0-9;]*)m|([^\x1b]+)", line):
            for code in map(int, codes.split(";") if codes else []):
                if code == 0:
                    weight, opacity = "normal", 1.0
                colour = "#e6edf3" if code in (0, 39) else COLOURS.get(code, colour)
                weight = "bold" if code == 1 else weight
                opacity = 0.6 if code in (2, 7) else opacity
            for word in re.finditer(r"\S+(?: \S+)*", text):
                out.append(
                    f'<text x="{14 + (column + word.start()) * 8.4:.1f}" y="{top + 22 + row * 18}" fill="{colour}" '
                    f'font-weight="{weight}" opacity="{opacity}" textLength="{len(word[0]) * 8.4:.1f}">{html.escape(word[0])}</text>'
                )
            column += len(text)
    return "\n".join(out)


def main() -> None:
    night = ["go", "test", "./e2e", "-count=1", "-v", "-run", "^TestARealNight$/default"]
    log = subprocess.run(night, check=True, capture_output=True, text=True, env=os.environ | {"CI": "1"}).stdout
    question, review = (ast.literal_eval(quoted).rstrip("\n") for quoted in re.findall(r'screen: (".*")', log))
    second = len(question.splitlines()) * 18 + 28
    Path("docs/screens.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{second + len(review.splitlines()) * 18 + 16}" '
        f'font-family="ui-monospace, Menlo, Consolas, monospace" font-size="14">\n'
        f"{as_svg(question, 0)}\n{as_svg(review, second)}\n</svg>\n"
    )


if __name__ == "__main__":
    main()
