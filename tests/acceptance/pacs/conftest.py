from importlib.util import find_spec

import pytest

from tests.support.orthanc import orthanc  # noqa: F401

collect_ignore_glob = [] if find_spec("pynetdicom") else ["test_*.py"]


@pytest.fixture(autouse=True)
def _no_sign_in(monkeypatch):
    for name in ("USER", "PASSWORD", "TOKEN"):
        monkeypatch.delenv(f"CEPH_PACS_{name}", raising=False)


@pytest.fixture
def system_certificate(monkeypatch):
    """A certificate that only truststore trusts, and only while it wraps a socket, as on macOS."""
    from tests.support.archives import Certificate

    certificate = Certificate()

    def wrap_socket(self, connection, server_hostname):
        connection.getpeername()  # raises unless it is connected
        return certificate.client().wrap_socket(connection, server_hostname=server_hostname)

    monkeypatch.setattr("truststore.SSLContext.wrap_socket", wrap_socket)
    return certificate
