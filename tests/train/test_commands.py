"""What `python -m train.NAME` does where the train extra is not installed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import train
from models.common.extras import TRAIN_MODULES

COMMANDS = [
    path.stem
    for path in sorted(Path(train.__file__).parent.glob("*.py"))
    if '__name__ == "__main__"' in path.read_text(encoding="utf-8")
]
FLAGS = {"finetune": ["--images", "images", "--gt", "gt.csv", "--out", "m.onnx"]}
RUN_EACH = """
import contextlib, io, json, runpy, sys

missing, lines = json.loads(sys.argv[1])
sys.modules.update(dict.fromkeys(missing))
for line in lines:
    sys.argv, printed = line, io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            runpy.run_module(f"train.{line[0]}", run_name="__main__")
        except SystemExit as end:
            code = end.code
    print(json.dumps([code, printed.getvalue()]))
"""


@pytest.fixture(scope="module")
def without_the_extra():
    """The exit code and output of each command line. One process runs them all."""
    lines = [(name, *flags) for name in COMMANDS for flags in (["--help"], FLAGS.get(name, []))]
    command = [sys.executable, "-c", RUN_EACH, json.dumps([TRAIN_MODULES, lines])]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return dict(zip(lines, map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_gives_its_help_and_names_the_missing_extra(name, without_the_extra):
    code, printed = without_the_extra[name, "--help"]
    assert code == 0 and "usage:" in printed
    code, printed = without_the_extra[name, *FLAGS.get(name, [])]
    assert code == 2 and '".[train]"' in printed


def test_help_lists_a_commands_own_flags(without_the_extra):
    assert "--tables-only" in without_the_extra["study", "--help"][1]
    assert "--start-from" in without_the_extra["reference", "--help"][1]
