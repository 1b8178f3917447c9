"""What only shows at the level of the process: the network, pipes, locks and killed runs."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from acceptance.cli import accept
from acceptance.report import files
from acceptance.report.outputs import claimed
from models.runtimes.onnx import OnnxRuntime
from tests.acceptance.cli.test_commands import REPORT, python, vendor_flags
from tests.support.clinics import write_device, write_points

COMMAND = [sys.executable, "-m", "acceptance"]


@pytest.mark.lengthy
@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not on PATH")
def test_no_process_addresses_the_network_or_leaves_an_id_at_home():
    write_points("gt.csv", write_device(2))
    home = Path("home").resolve()
    home.mkdir()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_"))}
    watch = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,bind,sendto,sendmsg,sendmmsg,execve",
        "-o",
        "calls",
    ]
    done = subprocess.run(
        [*watch, *COMMAND, "--images", "images", "--gt", "gt.csv"],
        env=environment | {"HOME": str(home)},
        capture_output=True,
        text=True,
    )
    if "ptrace" in done.stderr.lower():
        pytest.skip("strace may not attach here")
    calls = Path("calls").read_text("utf-8")
    assert (done.returncode, calls.count("execve(") > 1) == (3, True), "the workers are watched too"
    # Where urllib3 is installed, pydicom imports it, and it binds to ::1 to see if there is IPv6.
    addressed = [call for call in calls.splitlines() if "AF_INET" in call]
    assert all("bind(" in call and '"::1"' in call for call in addressed), addressed
    assert [p for p in home.rglob("*") if p.is_file() and "font" not in str(p).lower()] == []


def test_exported_points_are_judged_where_onnxruntime_does_not_load():
    assert python("acceptance", *vendor_flags(), missing=("onnx", "onnxruntime")).returncode == 0


def test_a_missing_visual_cpp_runtime_gets_its_remedy(monkeypatch, capsys):
    Path("onnxruntime.py").write_text("raise ImportError('DLL load failed')", "utf-8")
    monkeypatch.setattr("models.model.OnnxRuntime", OnnxRuntime)  # not the one that is open already
    monkeypatch.syspath_prepend(".")
    monkeypatch.delitem(sys.modules, "onnxruntime", raising=False)
    write_points("gt.csv", write_device(1))
    assert accept.main(["--images", "images", "--gt", "gt.csv"]) == 2
    assert "Visual C++" in capsys.readouterr().err


def test_a_reader_that_stops_early_leaves_the_exit_code():
    with subprocess.Popen([*COMMAND, *vendor_flags()], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0


def test_a_second_run_on_one_folder_is_refused():
    with claimed(Path("out")):
        done = subprocess.run(
            [*COMMAND, *vendor_flags(), "--overwrite"], capture_output=True, text=True
        )
    assert (done.returncode, "another run" in done.stderr) == (2, True)


def test_what_a_killed_run_staged_is_removed():
    script = "import os, acceptance.report.files as f, acceptance.cli.accept as a\n"
    script += f"f.put_in_place = lambda *_: os._exit(9)\na.main({vendor_flags()})"
    subprocess.run([sys.executable, "-c", script])
    assert list(Path("out").glob(".partial-*/result.json"))
    assert accept.main([*vendor_flags(), "--anonymize", "--overwrite"]) == 0
    assert set(os.listdir("out")) == REPORT


def test_a_full_disk_names_the_folder(monkeypatch, capsys):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(files, "render_pdf", full)
    assert accept.main(vendor_flags()) == 2
    assert "out: cannot be written to (No space" in capsys.readouterr().err


def test_files_are_on_the_disk_before_they_take_their_names(monkeypatch):
    flushed, late, replace = set(), [], os.replace
    monkeypatch.setattr(os, "fsync", lambda handle: flushed.add(os.fstat(handle).st_ino))

    def checked(source, target):
        late.extend([source] * (os.stat(source).st_ino not in flushed))
        replace(source, target)

    monkeypatch.setattr(os, "replace", checked)
    assert (accept.main(vendor_flags()), late, len(flushed)) == (0, [], len(REPORT))
