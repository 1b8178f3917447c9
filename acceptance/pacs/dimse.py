"""An archive that speaks DIMSE: C-FIND, C-GET or C-MOVE, and C-STORE (PS3.4 annexes B and C)."""

import socket
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import product
from typing import Any, NamedTuple

from pydicom import Dataset, config, uid
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import DataElement
from pynetdicom import AE, build_context, build_role, evt
from pynetdicom.association import Association
from pynetdicom.presentation import PresentationContext
from pynetdicom.status import code_to_category

from acceptance.images.dicom.dataset import text_of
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

_SENDING_FAILED = (_CANNOT_SEND, 0xB000, 0xC000)
"""The statuses with which archives say that they found a film and could not send it."""
_LONGEST_UID = 64
_CLASS_GROUPS = [FILM_CLASSES[:7], FILM_CLASSES[7:]]
"""An association holds 128 contexts, which is every syntax for seven classes (PS3.8 9.3.2.2)."""

_Uids = tuple[uid.UID, ...]
_Offer = tuple[tuple[uid.UID, uid.UID], ...]
"""Pairs of SOP class and transfer syntax. A context for each lets a film come as it is stored."""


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
        """C-GET or C-MOVE, whichever last worked."""
        self._listening_at: str | None = None
        self._listed_classes: dict[str, str] = {}
        """Each film's SOP class by its SOPInstanceUID, where a search gave it."""
        self._syntaxes: _Uids = _SYNTAXES
        """Those in which the awaited film is taken."""
        self._agreed: set[uid.UID] = set()
        """The syntaxes that the archive accepted for C-GET, or proposed for C-MOVE."""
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
        if level is Level.IMAGE:
            self._listed_classes |= {
                text_of(match, level.value): text_of(match, "SOPClassUID") for match in found
            }
        return Matches(found, status != _SUCCESS or len(found) < len(pending))

    def fetch(self, study: str, series: str, instance: str) -> bytes:
        """Fetch a film with C-GET or else C-MOVE, starting with the one that last worked."""
        self._check_length(instance)
        keys = {
            level.value: key for level, key in zip(Level, (study, series, instance), strict=True)
        }
        wanted = _identifier(Level.IMAGE, keys)
        self._awaited = {instance: None}
        first, second = (MOVE, GET) if self._retrieval == MOVE else (GET, MOVE)
        try:
            return self._retrieve(first, wanted)
        except InputError as error:  # some accept C-GET at first, then refuse it or hang up
            if self._retrieval and not isinstance(error, RefusedError):
                raise
            failure = error
        try:
            return self._retrieve(second, wanted)
        except InputError as error:
            if not (self._retrieval or isinstance(failure, _NotSentError)):
                raise
            # The next film may come, so a few that the archive has lost stop no pull.
            remedy = error.remedy if second == MOVE else failure.remedy
            raise RefusedError(self.name, failure.cause, remedy) from None

    def store(self, dataset: Dataset) -> str | None:
        """Store an object with C-STORE, and return any warning."""
        self._check_length(dataset.SOPInstanceUID)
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
        self._listening_at = None

    def _check_length(self, instance: str) -> None:
        if len(instance) > _LONGEST_UID:
            cause = (
                f"cannot pass a SOPInstanceUID of over {_LONGEST_UID} characters by this protocol"
            )
            raise RefusedError(self.name, cause, "Give its DICOMweb URL, if it has one.")

    def _retrieve(self, service: uid.UID, wanted: Dataset) -> bytes:
        """Ask in every transfer syntax at once, and then in each that the archive agreed to.

        Some archives, such as dcmqrscp, take the first syntax on offer and cannot convert a film
        to it. They do not list the stored one, so only trying each will find it.
        """
        instance = wanted.SOPInstanceUID
        groups = [FILM_CLASSES] if service == MOVE else _CLASS_GROUPS
        listed = [kinds for kinds in groups if self._listed_classes.get(instance) in kinds]
        statuses = []
        for kinds in listed or groups:
            self._agreed = set()
            statuses.append(self._request(service, wanted, kinds, _SYNTAXES))
            if statuses[-1] in _SENDING_FAILED and len(self._agreed) > 1:
                for syntax in [syntax for syntax in _SYNTAXES if syntax in self._agreed]:
                    if not self._awaited[instance]:
                        self._request(service, wanted, kinds, (syntax,))
            if film := self._awaited[instance]:
                self._retrieval = service
                return film
        remedy = ASK_ADMINISTRATOR
        if service == MOVE and not self._agreed and self._retrieval != MOVE:
            remedy = (
                f"C-GET did not work either. For C-MOVE, have {self._ae.ae_title} registered there"
                f" as {self._listening_at} port {self._move_port}, and open that port"
                " in this computer's firewall."
            )
            if statuses[0] in (_UNKNOWN_DESTINATION, _CANNOT_SEND):
                raise InputError(self.name, "does not know or cannot reach this computer", remedy)
        cause = f"did not send the film ({status_text(statuses[0])})"
        raise _NotSentError(self.name, cause, remedy)

    def _request(self, service: uid.UID, wanted: Dataset, kinds: _Uids, syntaxes: _Uids) -> int:
        """Ask once for a film of one of these SOP classes and syntaxes, and return the status."""
        self._syntaxes = syntaxes
        offer = _offer(service) + (tuple(product(kinds, syntaxes)) if service == GET else ())
        with self._association(offer, "requests for films (C-GET or C-MOVE)") as association:
            if service == GET:
                contexts = association.accepted_contexts
                self._agreed |= {c.transfer_syntax[0] for c in contexts if c.abstract_syntax != GET}
                *_, (last, _) = association.send_c_get(wanted, GET)
            else:
                self._listen(association)
                *_, (last, _) = association.send_c_move(wanted, self._ae.ae_title, MOVE)
        return _SUCCESS if self._awaited[wanted.SOPInstanceUID] else self._status(last)

    def _listen(self, association: Association) -> None:
        """Only on the interface that faces the archive, and only to the archive."""
        if self._listening_at:
            return
        if self._tls and not self._listener_tls:
            remedy = "Give this computer's certificate and key."
            raise InputError(self.name, "needs C-MOVE, which with TLS needs a certificate", remedy)
        archive = association.acceptor.address

        def negotiate(event: evt.Event) -> None:
            if event.assoc.requestor.address != archive:
                event.assoc.abort()
                return
            for context in event.assoc.requestor.requested_contexts:
                self._agreed.update(context.transfer_syntax)
            event.assoc.acceptor.supported_contexts = contexts()

        def contexts() -> list[PresentationContext]:
            return [build_context(kind, list(self._syntaxes)) for kind in FILM_CLASSES]

        try:
            self._ae.start_server(
                (association.requestor.address, self._move_port),
                block=False,
                ssl_context=self._listener_tls,
                contexts=contexts(),
                evt_handlers=[
                    (evt.EVT_CONN_OPEN, self._tune),
                    (evt.EVT_REQUESTED, negotiate),
                    (evt.EVT_C_STORE, self._receive),
                ],
            )
        except OSError as error:
            raise InputError(
                self.name,
                f"needs C-MOVE, and port {self._move_port} cannot be opened ({error.strerror})",
                "Choose another port, and have it registered in the archive.",
            ) from error
        self._listening_at = association.requestor.address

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

    def _secure(self, event: evt.Event) -> None:
        """Start TLS on a connection that has just opened, or else close it with nothing sent.

        pynetdicom's `tls_args` would wrap the socket before it connects, but on macOS and Windows
        truststore lets the system judge a certificate only while a socket is being wrapped.
        """
        self._tune(event)
        if self._tls and (transport := event.assoc.dul.socket) and (plain := transport.socket):
            with suppress(OSError), plain:  # `_why_unconnected` finds the cause
                transport.socket = self._tls.wrap_socket(plain, server_hostname=self._node.host)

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
        received = sorted({kind for kind, _ in offer} - {service})
        try:
            association = self._ae.associate(
                host,
                port,
                [build_context(kind, syntax) for kind, syntax in offer],
                title,
                max_pdu=self._ae.maximum_pdu_size,
                ext_neg=[build_role(kind, scp_role=True) for kind in received],
                evt_handlers=[(evt.EVT_CONN_OPEN, self._secure), (evt.EVT_C_STORE, self._receive)],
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
