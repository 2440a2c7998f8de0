"""Starting llama.cpp, and what it finds on this machine."""

import ctypes
import functools
import os
import sys
from collections import deque
from pathlib import Path
from typing import Any

import llama_cpp as lib

from lsr.core.errors import LsrError
from lsr.model.local.offload import Gpu, used_of

# Kinds of device, as ggml numbers them.
_DEDICATED = 1
_INTEGRATED = 2
recent_errors: deque[str] = deque(maxlen=8)


@lib.llama_log_callback  # type: ignore[untyped-decorator]
def _on_log(_level: int, text: bytes, _data: Any) -> None:
    if b"error" in text or b"failed" in text:
        recent_errors.append(text.decode(errors="replace").strip())


def _folder() -> Path:
    return Path(os.environ.get("LLAMA_CPP_LIB_PATH") or Path(lib.__file__).parent / "lib")


def ggml_library(name: str) -> ctypes.CDLL:
    unusual = {"win32": f"{name}.dll", "darwin": f"lib{name}.dylib"}
    file = unusual.get(sys.platform, f"lib{name}.so")
    return ctypes.CDLL(str(_folder() / file))


@functools.cache
def start() -> None:
    lib.llama_log_set(_on_log, ctypes.c_void_p(0))
    ggml = ggml_library("ggml")
    if not ggml.ggml_backend_reg_count():
        # The portable build has a library per CPU generation; this picks the best one.
        ggml.ggml_backend_load_all_from_path(os.fsencode(_folder()))
    if not ggml.ggml_backend_reg_count():
        raise LsrError(
            "This build of llama.cpp is for another kind of CPU",
            "remove .venv and run `make setup` on this machine",
        )
    lib.llama_backend_init()


def runtime() -> tuple[str, str]:
    """The binding's version, and the CPU features in use."""
    start()
    return lib.__version__, lib.llama_print_system_info().decode()


@functools.cache
def _load_vulkan() -> None:
    """It lies apart, so that a broken driver is never touched by a process for the CPU."""
    folder = _folder() / "gpu"
    if folder.is_dir():  # Without a driver, nothing is loaded.
        ggml_library("ggml").ggml_backend_load_all_from_path(os.fsencode(folder))


def gpus() -> list[Gpu]:
    """Those that llama.cpp would use. A software one, such as lavapipe, is not among them."""
    start()
    _load_vulkan()
    ggml = ggml_library("ggml")
    base = ggml_library("ggml-base")
    ggml.ggml_backend_dev_get.restype = ctypes.c_void_p
    base.ggml_backend_dev_description.restype = ctypes.c_char_p
    found = []
    for number in range(ggml.ggml_backend_dev_count()):
        device = ctypes.c_void_p(ggml.ggml_backend_dev_get(ctypes.c_size_t(number)))
        kind = base.ggml_backend_dev_type(device)
        if kind in (_DEDICATED, _INTEGRATED):
            free = ctypes.c_size_t()
            total = ctypes.c_size_t()
            base.ggml_backend_dev_memory(device, ctypes.byref(free), ctypes.byref(total))
            name = base.ggml_backend_dev_description(device).decode()
            # llama.cpp calls each of Metal's devices dedicated.
            is_apples = sys.platform == "darwin" and name.startswith("Apple")
            found.append(Gpu(name, free.value, is_integrated=kind == _INTEGRATED or is_apples))
    return used_of(found)


def cpu_function(name: str, result: Any, *parameters: Any) -> Any:
    """One of the CPU backend's own, which the binding lacks."""
    ggml = ggml_library("ggml")
    base = ggml_library("ggml-base")
    ggml.ggml_backend_reg_by_name.restype = ctypes.c_void_p
    base.ggml_backend_reg_get_proc_address.restype = ctypes.c_void_p
    backend = ctypes.c_void_p(ggml.ggml_backend_reg_by_name(b"CPU"))
    address = base.ggml_backend_reg_get_proc_address(backend, name.encode())
    return ctypes.CFUNCTYPE(result, *parameters)(address)


def last_error() -> str:
    return recent_errors[0] if recent_errors else "no reason given"


def quantize(source: Path, target: Path, kind: str) -> None:
    start()
    options = lib.llama_model_quantize_default_params()
    options.ftype = getattr(lib, f"LLAMA_FTYPE_MOSTLY_{kind}")
    if lib.llama_model_quantize(os.fsencode(source), os.fsencode(target), ctypes.byref(options)):
        raise LsrError(f"Quantizing failed ({last_error()})", "check the free disk space")
