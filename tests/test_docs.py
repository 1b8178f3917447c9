"""The docs' links lead somewhere, and their command lines run on a small made-up clinic."""

import argparse
import re
import shlex
import shutil
import sys
import tomllib
from glob import glob
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import pytest

from models.model import REFERENCE_PATH
from tests.support.clinics import noisy, write_device, write_points

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
SCRIPTS = PROJECT["scripts"]
DOCS = [ROOT / "README.md", *sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("docs/validation/*.md")])]
# These need a browser, an archive, the public data or a long training, and have tests of their own.
ONLY_PARSED = re.compile(r"^(ceph-app|ceph-pacs|ceph-finetune|python)|runs/reference|tuned\.onnx")


def command_lines(page):
    blocks = re.findall(r"^```\w*\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    lines = (re.sub(r" \[[^]]*\]", "", line.removeprefix("$ ")) for line in lines)
    return list(dict.fromkeys(line for line in lines if re.match(r"ceph-|python -m train", line)))


# tests/train/test_guide.py runs the researcher's guide.
PAGES = [page for page in DOCS if command_lines(page) and page.stem != "researcher-guide"]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    for page in (*DOCS, ROOT / "CHANGELOG.md"):
        for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"


def test_the_changelog_is_headed_by_this_version():
    headings = re.findall(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)
    assert headings[0] == PROJECT["version"]


def run(line):
    name, *words = shlex.split(line, comments=True)
    main = f"{words[1]}:main" if name == "python" else SCRIPTS[name]
    words = words[2:] if name == "python" else words
    return resolve_name(main)([found for word in words for found in glob(word) or [word]])


def write_the_files_that_the_docs_name(lines):
    true = write_device(7)
    for folder in ("dicoms", "clinic_dicoms", "films", "new-films"):
        shutil.copytree("images", folder)
    shutil.copy("images/0.dcm", "film.dcm")
    traced = noisy(true, seed=2)
    write_points("vendor.csv", noisy(true))
    write_points("first-ten.csv", dict(list(traced.items())[:5]))
    for name in ("tracings.csv", "annotations.csv", "alarm.csv"):
        write_points(name, traced)
    if "vendor.xlsx" in lines:
        from pandas import DataFrame

        values = {"image": list(true), "SNA": 82, "SNB": 79, "ANB": 3}
        DataFrame(values).to_excel("vendor.xlsx", index=False)
    if "--accepted ceph-report" in lines:
        run("ceph-accept --images dicoms --gt tracings.csv --predictions vendor.csv")
    if "--model vit.onnx" in lines:
        shutil.copy(REFERENCE_PATH, "vit.onnx")
    if "mine.py:place" in lines:
        page = (ROOT / "docs/models.md").read_text("utf-8")
        Path("mine.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], "utf-8")
        network = "def predict(film):\n    return [(270, 230), (590, 180), (520, 310)]"
        Path("my_network.py").write_text(network, "utf-8")
    if "model.safetensors" in lines:
        from models.networks.checkpoint import save_checkpoint
        from tests.exporters.test_exports import model_of

        save_checkpoint(Path("runs/runs/vit-isbi-seed1-0/model.safetensors"), *model_of("cascade"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_command_lines_run(page, capsys, monkeypatch):
    lines = command_lines(page)
    if sys.platform == "win32" or not find_spec("coremltools"):
        lines = [line for line in lines if "coreml" not in line]
    write_the_files_that_the_docs_name(" ".join(lines))
    for line in lines:
        if not ONLY_PARSED.search(line):
            assert run(line) in (0, 1, 3), f"{line}\n{capsys.readouterr().err}"
            if "--accepted" not in line:
                shutil.rmtree("ceph-report", ignore_errors=True)

    def parse_and_stop(parser, words):
        assert parser.parse_known_args(words)[1] == []
        raise SystemExit(0)

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    for line in filter(ONLY_PARSED.search, lines):
        with pytest.raises(SystemExit, match="0"):
            run(line)
