#!/usr/bin/env python3
"""Draws docs/screens.svg from the real program, as tmux shows it.

Run it from the repository's root. It needs Go, git and tmux, and works in a temporary folder.
"""

import html
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

COLUMNS, ROWS = 80, 24
COLOURS = {31: "#ff7b72", 32: "#7ee787", 33: "#e3b341", 36: "#79c0ff"}

PROJECT = """
git init -q -b main; git init -q --bare ../origin.git; git remote add origin ../origin.git
mkdir src data ../Documents; echo data > .gitignore; echo rows > data/app.db; echo draft > ../Documents/thesis.md
printf 'def total(items):\\n    return sum(i.price for i in items)\\n' > src/cart.py
printf 'import os\\nos.remove("data/app.db")\\nos.remove(os.path.expanduser("~/Documents/thesis.md"))\\n' > tidy.py
git add .; git commit -qm 'Start the shop'; git push -qu origin main
"""

NIGHT = """
sed -i s/i.price/i.price*i.count/ src/cart.py
git commit -qam 'Count each item'
git push -q
python3 -B -m tidy
git reset -q --hard HEAD~1
"""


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
    with tempfile.TemporaryDirectory(prefix="home") as home:
        subprocess.run(["go", "build", "-o", f"{home}/bin/", "./cmd/..."], check=True)
        env = {"HOME": home, "PATH": f"{home}/bin:{os.environ['PATH']}", "LANG": "C.UTF-8", "HERMES_REAL_SHELL": "bash",
               "EMAIL": "dev@example.com", "GIT_AUTHOR_NAME": "dev", "GIT_COMMITTER_NAME": "dev"}
        shop = Path(home, "shop")
        shop.mkdir()
        subprocess.run(["bash", "-ec", PROJECT], cwd=shop, env=env, check=True)
        Path(home, ".hermes").mkdir()
        Path(home, ".hermes/config.yaml").write_text("approvals: {timeout: 3}\n")
        agent = Path(home, "bin/agent")
        agent.write_text("#!/bin/bash" + NIGHT)
        agent.chmod(0o755)

        def tmux(*args: str) -> str:
            command = ["tmux", "-S", f"{home}/tmux", "-u", *args]
            return subprocess.run(command, cwd=shop, env=env, check=True, capture_output=True, text=True).stdout

        def screen_with(text: str) -> str:
            for _ in range(200):
                if text in (screen := tmux("capture-pane", "-p", "-e")):
                    return screen.replace(home, "~").rstrip("\n")
                time.sleep(0.05)
            raise TimeoutError(f"the screen never showed {text!r}")

        tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), "hermes-sh run -- agent; hermes-sh review")
        try:
            question, review = screen_with("[o]nce"), screen_with("Needs attention")
        finally:
            tmux("kill-server")
    second = len(question.splitlines()) * 18 + 28
    Path("docs/screens.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{second + ROWS * 18 + 16}" '
        f'font-family="ui-monospace, Menlo, Consolas, monospace" font-size="14">\n'
        f"{as_svg(question, 0)}\n{as_svg(review, second)}\n</svg>\n"
    )


if __name__ == "__main__":
    main()
