"""Installs, each in a new environment outside the checkout. They need a package index."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_install_with_no_torch_runs_the_demo(route):
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    scripts = Path("env", "Scripts" if sys.platform == "win32" else "bin").resolve()
    pip, source = [scripts / "python", "-m", "pip", "--quiet"], f"git+{ROOT.as_uri()}"
    if route == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", source], check=True)
        (source,) = Path().glob("*.whl")
    subprocess.run([*pip, "install", "--no-compile", source], check=True)
    assert subprocess.run(
        [scripts / "python", "-c", "import torch"], capture_output=True
    ).returncode
    assert subprocess.run([scripts / "ceph-accept", "--demo"]).returncode == 1
    assert Path("ceph-demo/report.pdf").stat().st_size > 10_000
