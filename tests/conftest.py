from pathlib import Path

import pytest

from models.common import files
from tests.support.datasets import write_aariz, write_isbi
from tests.support.remembering import remembered_outputs  # noqa: F401
from tests.support.second_opinion import exact_second_opinion  # noqa: F401

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "isbi2015").is_dir():
        pytest.skip("the public radiographs are not in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def public_data(tmp_path_factory):
    """Small synthetic data sets in the published layouts, as command-line flags."""
    root = tmp_path_factory.mktemp("public")
    return ["--aariz", str(write_aariz(root / "aariz")), "--isbi", str(write_isbi(root / "isbi"))]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CEPH_DEBUG", raising=False)
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "profile")


@pytest.fixture(autouse=True)
def _on_a_western_computer(monkeypatch):
    monkeypatch.setattr(files, "SYSTEM_CODE_PAGE", "cp1252")
