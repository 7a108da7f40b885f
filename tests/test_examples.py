"""Runs the `python` and `sh` blocks of each page of the manual, in order, in an empty folder."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^( *)```(python|sh)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
RUNNER = """
import json, subprocess, sys, textwrap
names = {"__name__": "__main__"}
for line, language, code in json.load(sys.stdin):
    if language == "sh":
        subprocess.run(["bash", "-euo", "pipefail", "-c", textwrap.dedent(code)], check=True)
    else:
        exec(compile("\\n" * line + textwrap.dedent(code), sys.argv[1], "exec"), names)
"""


def blocks(page):
    text = page.read_text(encoding="utf-8")
    return [(text.count("\n", 0, m.start(3)), m[2], m[3]) for m in BLOCK.finditer(text)]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if blocks(page)]


@pytest.mark.skipif(os.name == "nt", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    programs, folder = tmp_path / "bin", tmp_path / "empty"
    programs.mkdir()
    folder.mkdir()
    for name, arguments in [("python", ""), ("edutree", "-m edutree")]:
        (programs / name).write_text(
            f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n'
        )
        (programs / name).chmod(0o755)
    result = subprocess.run(
        [sys.executable, "-c", RUNNER, page],
        input=json.dumps(blocks(page)),
        cwd=folder,
        env=os.environ | {"PATH": f"{programs}:{os.environ['PATH']}", "MPLBACKEND": "agg"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr[-3000:]
