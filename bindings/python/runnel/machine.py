"""The processor and the GPU adapters of this machine."""

from dataclasses import dataclass

from runnel._convert import convert_from_struct
from runnel._engine import Engine
from runnel._native import ffi, lib

_MAX_ADAPTER_COUNT = 16


@dataclass(frozen=True)
class Processor:
    instruction_set: str
    lanes: int
    threads: int


@dataclass(frozen=True)
class Adapter:
    name: str
    api: str
    software: bool
    largest_array_bytes: int


def processor() -> Processor:
    engine, info = Engine(), ffi.new("RnProcessorInfo *")
    engine.check_status(lib.rn_processor_info(engine.context, info))
    return convert_from_struct(Processor, info)


def adapters() -> list[Adapter]:
    """Returns the GPUs, best first. Without one, Simulation(backend="gpu") raises the reason."""
    engine = Engine()
    infos, count = ffi.new("RnAdapterInfo[]", _MAX_ADAPTER_COUNT), ffi.new("int *")
    status = lib.rn_list_adapters(engine.context, infos, _MAX_ADAPTER_COUNT, count)
    if status == lib.RN_NO_DEVICE:
        return []
    engine.check_status(status)
    return [convert_from_struct(Adapter, infos[index]) for index in range(count[0])]
