"""The researcher's guide, run on two made-up sites with one short epoch."""

import shutil
from pathlib import Path

import pytest

import acceptance
from tests.support.clinics import noisy, write_dicom, write_points
from tests.support.tables import rows_of
from tests.test_docs import ROOT, command_lines, run

SHORTENED = "--epochs 1 --limit 2 --init scratch --device cpu"


@pytest.mark.usefixtures("no_figures")
def test_its_command_lines_run():
    for site, seeds in (("north", range(6)), ("south", range(6, 11))):
        true = {f"{seed}.dcm": write_dicom(f"{site}/{seed}.dcm", seed, site) for seed in seeds}
        write_points(f"{site}-senior.csv", noisy(true, seed=1))
        write_points(f"{site}-junior.csv", noisy(true, seed=2))
    shutil.copy(ROOT / "examples/network/small_unet.py", ".")

    check, study, test = command_lines(ROOT / "docs/researcher-guide.md")
    assert run(check) == 3
    assert run(f"{study} {SHORTENED}") == 0
    assert len(rows_of(Path("runs/results/matrix/table3-gd.csv"))) == 2
    assert run(test) == 3
    assert acceptance.read_result("ceph-report/result.json").overall.n_images == 4
