"""Decoding a stream of images in worker processes, a few ahead of their use.

These are plain subprocesses. multiprocessing would import the caller's script again in each
worker, and would lose every image in flight when one decoder crashed.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Self, TypeVar

from acceptance.images.header import EXPORT_AGAIN
from acceptance.images.worker import Decoded, Request
from models.common.errors import CephError, InputError

TIMEOUT_S = 180
WORKERS = min(os.cpu_count() or 1, 4)
Item = TypeVar("Item")
Made = TypeVar("Made")
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; from acceptance.images.worker import serve; serve()"
)


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def decode(self, request: Request) -> Decoded | InputError:
        process = self._process or self._start()
        assert process.stdin and process.stdout
        watchdog = threading.Timer(TIMEOUT_S, process.kill)
        watchdog.start()
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            reply: Decoded | InputError = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            return InputError(request.path, "crashed or stalled its decoder", EXPORT_AGAIN)
        finally:
            watchdog.cancel()
        return reply

    def _start(self) -> subprocess.Popen[bytes]:
        self._process = process = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
        assert process.stdout
        try:
            pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError) as error:
            self.close()
            raise CephError(
                "The image decoder did not start. Install ceph-accept again."
            ) from error
        return process

    def kill(self) -> None:
        if process := self._process:
            process.kill()

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(OSError):
                process.__exit__(None, None, None)
            process.wait()


class DecoderPool:
    def __init__(self) -> None:
        self._workers = [_Worker() for _ in range(WORKERS)]
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(len(self._workers))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()

    def decode(self, request: Request) -> Decoded | InputError:
        worker = self._idle.get()
        try:
            return worker.decode(request)
        finally:
            self._idle.put(worker)

    def stream(self, requests: Iterable[Request]) -> Iterator[Decoded | InputError]:
        return self.map(self.decode, requests)

    def map(self, work: Callable[[Item], Made], items: Iterable[Item]) -> Iterator[Made]:
        """Do `work`, which may call `decode`, on one thread for each worker.

        The results come in order. Only a few are held at once, however many there are.
        """
        ahead: deque[Future[Made]] = deque()
        for item in items:
            ahead.append(self._threads.submit(work, item))
            if len(ahead) > 3 * len(self._workers):
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
