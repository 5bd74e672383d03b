"""OpenCL devices."""

from typing import Any, NamedTuple

from ._binding import Handle, c_string, call, record
from ._c import ffi, lib


class DeviceInfo(NamedTuple):
    id: str  # what selects it, such as "opencl:0"
    name: str
    type: str  # "cpu", "gpu" or "accelerator"
    vendor: str
    platform: str
    driver: str
    compute_units: int
    clock_mhz: int
    max_group_size: int
    local_bytes: int
    global_bytes: int
    max_buffer_bytes: int
    has_fp16: bool
    has_fp64: bool


def _describe(info: Any) -> DeviceInfo:
    kind = ("cpu", "gpu", "accelerator")[info.type]
    return record(DeviceInfo, info, id=f"opencl:{info.index}", type=kind)


def devices() -> list[DeviceInfo]:
    """The OpenCL devices; none without OpenCL. The native code, "cpu", is always there too."""
    count = ffi.new("int *")
    call(lib.paritas_list_devices, ffi.NULL, 0, count)
    infos = ffi.new("ParitasDeviceInfo[]", count[0])
    call(lib.paritas_list_devices, infos, len(infos), count)
    return [_describe(info) for info in infos]


class Device:
    """An open OpenCL device, which decoders and compute kernels can share.

    `selector` is "opencl" (the best), "gpu", "opencl:N" or part of a name.
    """

    def __init__(self, selector: str = "opencl") -> None:
        self._selector = selector
        self._handle = Handle(
            lib.paritas_device_open, c_string(selector), destroy=lib.paritas_device_destroy
        )
        self.info = _describe(lib.paritas_device_info(self._handle.pointer))

    def __reduce__(self) -> tuple[Any, ...]:
        return Device, (self._selector,)

    def __repr__(self) -> str:
        return f"<Device {self.info.id}: {self.info.name}>"
