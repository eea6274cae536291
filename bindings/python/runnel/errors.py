"""One exception class for each failure status of the engine."""

from runnel._native import lib


class RunnelError(Exception):
    """The base class of all Runnel exceptions."""


class InvalidError(RunnelError, ValueError):
    """An argument, key, file or checkpoint is invalid. The call has changed nothing."""


class OutsideError(InvalidError):
    """A point lies outside the domain."""


class SolidError(InvalidError):
    """A stroke crosses a solid."""


class NoMemoryError(RunnelError, MemoryError):
    """The simulation does not fit in host or GPU memory."""


class NoDeviceError(RunnelError):
    """The GPU back end was requested, but there is no adapter."""


class DivergedError(RunnelError, ArithmeticError):
    """The state is no longer finite or stable. Restoring a snapshot clears the error."""


class DeviceLostError(RunnelError):
    """The GPU device was lost. Create a new simulation."""


class CannotWriteError(RunnelError, OSError):
    """A file could not be written. An existing file at that path is unchanged."""


ERROR_BY_STATUS: dict[int, type[RunnelError]] = {
    lib.RN_INVALID: InvalidError,
    lib.RN_OUTSIDE: OutsideError,
    lib.RN_SOLID: SolidError,
    lib.RN_NO_MEMORY: NoMemoryError,
    lib.RN_NO_DEVICE: NoDeviceError,
    lib.RN_DIVERGED: DivergedError,
    lib.RN_DEVICE_LOST: DeviceLostError,
    lib.RN_CANNOT_WRITE: CannotWriteError,
}
