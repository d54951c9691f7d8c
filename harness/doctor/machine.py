"""Checks of the machine itself. Each returns what it saw, or raises the cause and the remedy."""

import os
import platform
import shutil
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.filesize import decimal

from ...corpora import SpanrefError
from ...corpora.parsing.extras import require
from ...experiments.settings.sites import Site
from ..libraries import with_torch
from ..models import hardware, nvidia
from ..store.locks import lock_fault


def driver() -> str:
    if cause := nvidia.why_no_gpu():
        raise SpanrefError(cause)
    if not (count := hardware.gpu_count()):
        return f"no GPU, so models run on the {hardware.environment()['hardware']}"
    card = with_torch("torch").cuda.get_device_properties(0)
    return f"{nvidia.driver_version()}, with {count} × {card.name} of {decimal(card.total_memory)}"


def torch_computes() -> str:
    torch, precision = with_torch("torch"), hardware.auto_precision()
    with _or_else("torch cannot multiply on this device", "Install a build made for this card."):
        ones = torch.ones(64, 64, device=hardware.device(), dtype=getattr(torch, precision))
        (ones @ ones).sum().item()
    versions = ", ".join(map(" ".join, hardware.environment()["versions"].items()))
    return f"`precision: auto` is {precision} here; {versions}"


def bitsandbytes() -> str:
    require("QLoRA", ["bitsandbytes"], "train")
    remedy = "Install a bitsandbytes for this torch's CUDA, or set `training.method: lora`."
    with _or_else("it cannot quantise on this device", remedy):
        torch, functional = with_torch("torch"), with_torch("bitsandbytes.functional")
        weights = torch.linspace(-1, 1, 4096, device=hardware.device()).view(64, 64)
        restored = functional.dequantize_4bit(*functional.quantize_4bit(weights, quant_type="nf4"))
        torch.testing.assert_close(restored, weights, atol=0.2, rtol=0)
    return "NF4 weights come back as they went in, to within their rounding"


def compiler() -> str:
    """Triton compiles a launcher for each of its kernels, vLLM's among them."""
    found = shutil.which(os.environ.get("CC") or "gcc") or shutil.which("clang")
    has_header = Path(sysconfig.get_path("include"), "Python.h").is_file()
    lacking = [name for name, here in (("gcc", found), ("Python.h", has_header)) if not here]
    if lacking and hardware.gpu_count():
        raise SpanrefError(
            f"Triton needs {' and '.join(lacking)} for its kernels. Install gcc and Python's "
            "headers (python3-dev), or load their modules."
        )
    if lacking:
        return f"no {' or '.join(lacking)}, which only a GPU's kernels need"
    return "a C compiler and Python.h are here"


def grammars() -> str:
    libc = " ".join(platform.libc_ver()).strip() or "an unknown C library"
    remedy = f"Its wheel needs glibc 2.31, and this is {libc}: use a container, or build it."
    with _or_else("llguidance does not load", remedy):
        with_torch("llguidance")
    return f"llguidance loads, on {libc}"


def fits_site(site: Site) -> str:
    gpus, here = site.resources("generate").gpus, hardware.auto_precision()
    if gpus and not hardware.gpu_count():
        raise SpanrefError("the site's jobs ask for a GPU, and torch has none here. Check `gpus`.")
    if here != site.job_precision():
        raise SpanrefError(
            f"jobs are planned in {site.job_precision()}, but this device runs in {here}. Set the "
            f"site's `precision` to {here}."
        )
    return f"jobs are planned in {here}, as this device runs"


def file_locks(folder: Path) -> str:
    if fault := lock_fault(folder):
        raise SpanrefError(fault)
    return "they work on this machine"


def disk(folder: Path, needed: int) -> str:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise SpanrefError(
            f"the study needs about {decimal(needed)}, and {folder} has {decimal(free)} free. "
            "Choose another --store, or make room: see `spanref store`."
        )
    return f"{decimal(free)} free, and the study needs about {decimal(needed)}"


@contextmanager
def _or_else(fault: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        said = str(error).strip().partition("\n")[0][:200]
        raise SpanrefError(f"{fault} ({type(error).__name__}: {said}). {remedy}") from None
