"""Choosing where to train."""

import ctypes
import platform

import cv2
import torch

from models.common.errors import InputError

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def choose_device(name: str) -> torch.device:
    """Return the torch device of that name. `auto` takes MPS, then CUDA, then the CPU."""
    present = {
        "mps": torch.backends.mps.is_available(),
        "cuda": torch.cuda.is_available(),
        "cpu": True,
    }
    if name == "auto":
        name = next(kind for kind, found in present.items() if found)
    if not present.get(name):
        raise InputError(f"--device {name}", "is not available here", "Choose auto.")
    return torch.device(name)


def cpu_has_bfloat16() -> bool:
    """Tell whether bfloat16 runs in hardware, at twice float32's speed; emulated, it is slower."""
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def tune_process() -> None:
    """Set up threads and memory for a process that does nothing but train."""
    cv2.setNumThreads(1)  # its pool and torch's would fight over the same cores
    if platform.libc_ver()[0] == "glibc":
        # By default every large activation is mapped, faulted in and unmapped on each step.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
