"""An archive that speaks DIMSE: C-FIND, C-GET or C-MOVE, and C-STORE (PS3.4 annexes B and C)."""

import socket
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from pydicom import Dataset, config, uid
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import DataElement
from pynetdicom import AE, build_context, build_role, evt
from pynetdicom.association import Association
from pynetdicom.status import code_to_category

from acceptance.pacs.base import (
    ASK_ADMINISTRATOR,
    FILM_CLASSES,
    Level,
    Matches,
    RefusedError,
    status_text,
    unanswered,
    unreachable,
)
from models.common.errors import InputError

FIND, MOVE, GET = (uid.UID(f"1.2.840.10008.5.1.4.1.2.2.{number}") for number in (1, 2, 3))
"""Of the Study Root model."""
_PLAIN = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
_SYNTAXES = (
    *_PLAIN, uid.DeflatedExplicitVRLittleEndian, uid.ExplicitVRBigEndian, uid.RLELossless,
    uid.JPEGLosslessSV1, uid.JPEGLossless, uid.JPEGLSLossless, uid.JPEG2000Lossless,
    uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.JPEG2000, uid.HTJ2K, uid.JPEGLSNearLossless,
    uid.JPEGExtended12Bit, uid.JPEGBaseline8Bit,
)  # fmt: skip
"""Lossy ones last, so that no archive is led to degrade a film."""
_SUCCESS, _NOT_AUTHORISED, _UNKNOWN_DESTINATION, _CANNOT_SEND = 0, 0x0124, 0xA801, 0xA702
_TOO_MANY = (0xA700, 0xFE00)
"""The standard has no status for too many matches. Archives use "out of resources" or "cancel"."""

_Offer = tuple[tuple[uid.UID, uid.UID], ...]
"""Pairs of SOP class and transfer syntax. A context for each lets a film come as it is stored."""
_FILMS: _Offer = tuple((kind, syntax) for kind in FILM_CLASSES for syntax in _SYNTAXES)


class Node(NamedTuple):
    """A DICOM application on the network."""

    title: str
    host: str
    port: int


class _NotSentError(RefusedError):
    """The archive took the request for a film, and ended it with none sent."""


class DimseArchive:
    """Holds one association at a time, and opens it again if the archive has ended it."""

    def __init__(
        self,
        node: Node,
        ae_title: str,
        move_port: int,
        timeout_s: float,
        tls: ssl.SSLContext | None,
        listener_tls: ssl.SSLContext | None,
    ) -> None:
        self.name = f"{node.title}@{node.host}:{node.port}"
        self._node = node
        self._move_port = move_port
        self._timeout_s = timeout_s
        self._tls, self._listener_tls = tls, listener_tls
        self._ae = ae = AE(ae_title)
        ae.connection_timeout = ae.acse_timeout = ae.dimse_timeout = ae.network_timeout = timeout_s
        ae.maximum_pdu_size = 2**17
        self._open: tuple[_Offer, Association] | None = None
        self._retrieval: uid.UID | None = None
        """C-GET or C-MOVE, once one has worked."""
        self._listening = False
        self._awaited: dict[str, bytes | None] = {}

    def find(self, level: Level, keys: Mapping[str, str]) -> Matches:
        """Search with C-FIND."""
        with self._association(_offer(FIND), "searches (C-FIND)") as association:
            *pending, (last, _) = association.send_c_find(_identifier(level, keys), FIND)
        status = self._status(last)
        found = [match for _, match in pending if match]
        if status != _SUCCESS and not found and status not in _TOO_MANY:
            cause = f"refused a search ({status_text(status)})"
            raise RefusedError(self.name, cause, ASK_ADMINISTRATOR)
        return Matches(found, status != _SUCCESS or len(found) < len(pending))

    def fetch(self, study: str, series: str, instance: str) -> bytes:
        """Fetch a film with C-GET or else C-MOVE, and keep to whichever works first."""
        keys = {
            level.value: key for level, key in zip(Level, (study, series, instance), strict=True)
        }
        wanted = _identifier(Level.IMAGE, keys)
        self._awaited = {instance: None}
        if self._retrieval:
            return self._retrieve(self._retrieval, wanted)
        try:
            return self._retrieve(GET, wanted)
        except InputError as error:  # some accept C-GET at first, then refuse it or hang up
            lost = isinstance(error, _NotSentError)
        try:
            return self._retrieve(MOVE, wanted)
        except InputError as error:
            # C-GET may work for the next film, so a few that the archive has lost stop no pull.
            raise RefusedError(*error.args) if lost else error from None

    def store(self, dataset: Dataset) -> str | None:
        """Store an object with C-STORE, and return any warning."""
        kind, syntax = dataset.SOPClassUID, dataset.file_meta.TransferSyntaxUID
        offer = _offer(kind) if syntax in _PLAIN else ((kind, syntax),)
        with self._association(offer, f"{kind.name} in {syntax.name}") as association:
            status = self._status(association.send_c_store(dataset))
        if code_to_category(status) not in ("Success", "Warning"):
            raise RefusedError(self.name, f"refused it ({status_text(status)})", ASK_ADMINISTRATOR)
        return status_text(status) if status != _SUCCESS else None

    def close(self) -> None:
        """End the association, and stop listening."""
        self._release()
        self._ae.shutdown()
        self._listening = False

    def _retrieve(self, service: uid.UID, wanted: Dataset) -> bytes:
        offer = _offer(service) + (_FILMS if service == GET else ())
        with self._association(offer, "requests for films (C-GET or C-MOVE)") as association:
            if service == GET:
                *_, (last, _) = association.send_c_get(wanted, GET)
            else:
                self._listen(association)
                *_, (last, _) = association.send_c_move(wanted, self._ae.ae_title, MOVE)
        if film := self._awaited[wanted.SOPInstanceUID]:
            self._retrieval = service
            return film
        status = self._status(last)
        remedy = ASK_ADMINISTRATOR
        if service == MOVE and self._retrieval is None:
            remedy = (
                f"C-GET did not work either. For C-MOVE, have {self._ae.ae_title} registered there"
                f" as {association.requestor.address} port {self._move_port}, and open that port"
                " in this computer's firewall."
            )
            if status in (_UNKNOWN_DESTINATION, _CANNOT_SEND):
                raise InputError(self.name, "does not know or cannot reach this computer", remedy)
        raise _NotSentError(self.name, f"did not send the film ({status_text(status)})", remedy)

    def _listen(self, association: Association) -> None:
        """Only on the interface that faces the archive, and only to the archive."""
        if self._listening:
            return
        if self._tls and not self._listener_tls:
            remedy = "Give this computer's certificate and key."
            raise InputError(self.name, "needs C-MOVE, which with TLS needs a certificate", remedy)
        archive = association.acceptor.address

        def turn_away_others(event: evt.Event) -> None:
            if event.assoc.requestor.address != archive:
                event.assoc.abort()

        try:
            self._ae.start_server(
                (association.requestor.address, self._move_port),
                block=False,
                ssl_context=self._listener_tls,
                contexts=[build_context(kind, list(_SYNTAXES)) for kind in FILM_CLASSES],
                evt_handlers=[
                    (evt.EVT_CONN_OPEN, self._tune),
                    (evt.EVT_REQUESTED, turn_away_others),
                    (evt.EVT_C_STORE, self._receive),
                ],
            )
        except OSError as error:
            raise InputError(
                self.name,
                f"needs C-MOVE, and port {self._move_port} cannot be opened ({error.strerror})",
                "Choose another port, and have it registered in the archive.",
            ) from error
        self._listening = True

    def _receive(self, event: evt.Event) -> int:
        if (instance := event.file_meta.MediaStorageSOPInstanceUID) not in self._awaited:
            return _NOT_AUTHORISED
        self._awaited[instance] = event.encoded_dataset()
        return _SUCCESS

    def _tune(self, event: evt.Event) -> None:
        """pynetdicom would wait for ever on half a message, and Nagle's rule slows each request."""
        if event.assoc.dul.socket and (connection := event.assoc.dul.socket.socket):
            connection.settimeout(self._timeout_s)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _status(self, response: Dataset) -> int:
        if "Status" not in response:
            self._open = None
            raise unanswered(self.name, self._timeout_s)
        return int(response.Status)

    @contextmanager
    def _association(self, offer: _Offer, purpose: str) -> Iterator[Association]:
        if not (self._open and self._open[0] == offer and self._open[1].is_established):
            self._release()
            self._open = offer, self._associate(offer, purpose)
        try:
            yield self._open[1]
        except RuntimeError as error:  # it ended just before the request
            raise unanswered(self.name, self._timeout_s) from error
        except KeyboardInterrupt:  # a release would wait for the answer
            self._open = None
            raise

    def _release(self) -> None:
        if self._open:
            self._open[1].release()
        self._open = None

    def _associate(self, offer: _Offer, purpose: str) -> Association:
        title, host, port = self._node
        service = offer[0][0]
        try:
            association = self._ae.associate(
                host,
                port,
                [build_context(kind, syntax) for kind, syntax in offer],
                title,
                max_pdu=self._ae.maximum_pdu_size,
                ext_neg=[
                    build_role(kind, scp_role=True) for kind in FILM_CLASSES if service == GET
                ],
                tls_args=(self._tls, host) if self._tls else None,
                evt_handlers=[(evt.EVT_CONN_OPEN, self._tune), (evt.EVT_C_STORE, self._receive)],
            )
        except OSError as error:
            raise unreachable(self.name, error, self._timeout_s) from error
        allow = f"Have the archive's administrator allow {self._ae.ae_title} from this computer."
        if any(context.abstract_syntax == service for context in association.accepted_contexts):
            _guard_answers(association)
            return association
        association.release()
        if association.is_rejected and (answer := association.acceptor.primitive):
            cause = f"refused the connection ({answer.reason_str})"
            raise InputError(self.name, cause, f"Check its AE title. {allow}")
        if association.rejected_contexts:
            raise RefusedError(self.name, f"does not accept {purpose}", allow)
        raise self._why_unconnected()

    def _why_unconnected(self) -> InputError:
        """pynetdicom only logs the cause, so connect once more to learn it."""
        _, host, port = self._node
        try:
            with socket.create_connection((host, port), self._timeout_s) as connection:
                if self._tls:
                    self._tls.wrap_socket(connection, server_hostname=host).close()
        except OSError as error:
            return unreachable(self.name, error, self._timeout_s)
        return InputError(
            self.name,
            f"hung up, or did not answer in DICOM within {self._timeout_s:g} s",
            "Check that this is its DICOM port, and whether it wants TLS or a client certificate.",
        )


def _guard_answers(association: Association) -> None:
    """Keep pynetdicom's background thread, which polls for requests, from taking an answer.

    When one request follows another at once, that thread may miss its pause and drop a match. We
    serve no request on this association but C-GET's, which the waiting thread reads itself.
    """
    take = association.dimse.get_msg

    def only_when_waiting(block: bool = False) -> Any:
        return take(block) if block else (None, None)

    association.dimse.get_msg = only_when_waiting  # type: ignore[method-assign]


def _offer(kind: uid.UID) -> _Offer:
    return tuple((kind, syntax) for syntax in _PLAIN)


def _identifier(level: Level, keys: Mapping[str, str]) -> Dataset:
    identifier = Dataset()
    for keyword, value in {"QueryRetrieveLevel": level.name, **keys}.items():
        # Archives hold UIDs that break the rules, and want them back as they are.
        vr = dictionary_VR(keyword)
        identifier.add(DataElement(keyword, vr, value or None, validation_mode=config.IGNORE))
    return identifier
