"""An NVIDIA device that torch cannot use, on which a study would run on the CPU for weeks."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ..libraries import with_torch
from . import hardware

PCI_DEVICES = Path("/sys/bus/pci/devices")
DRIVER = Path("/proc/driver/nvidia/version")
_VENDOR, _GRAPHICS = "0x10de", "0x03"
# By CUDA's major version.
_OLDEST_DRIVERS = {"11": 450, "12": 525, "13": 580}


def driver_version() -> str | None:
    with suppress(OSError):
        if found := re.search(r"\b\d{3,}\.\d+(\.\d+)?", DRIVER.read_text()):
            return found[0]
    return None


def why_no_gpu() -> str | None:
    """None if torch has a GPU, if the machine has none, or if the CPU is asked for."""
    cpu_is_asked_for = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hardware.gpu_count() or cpu_is_asked_for or not _has_device():
        return None
    return (
        f"this machine has an NVIDIA device that torch cannot use: {_cause()}. To run on the CPU "
        'instead, set CUDA_VISIBLE_DEVICES="".'
    )


def _has_device() -> bool:
    for device in PCI_DEVICES.glob("*"):
        with suppress(OSError):
            vendor, kind = ((device / name).read_text() for name in ("vendor", "class"))
            if vendor.startswith(_VENDOR) and kind.startswith(_GRAPHICS):
                return True
    return driver_version() is not None


def _cause() -> str:
    torch, driver = with_torch("torch"), driver_version()
    if not (cuda := torch.version.cuda):
        return f"torch {torch.__version__} was built without CUDA. Install a CUDA build of it"
    if not driver:
        return "no NVIDIA driver is loaded. Install one or, in a container, pass the GPU in"
    if int(driver.partition(".")[0]) < (oldest := _OLDEST_DRIVERS.get(cuda.partition(".")[0], 0)):
        return (
            f"torch {torch.__version__} is built for CUDA {cuda}, which needs driver {oldest} or "
            f"later, and this one is {driver}. Update it, or install a torch for an older CUDA"
        )
    return (
        f"driver {driver} shows it none. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES and, on a "
        "cluster, that the job asks for a GPU"
    )
