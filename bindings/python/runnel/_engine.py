"""Owns a C context and its simulation: their lifetime, their lock and their errors."""

import logging
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from runnel._convert import CData, decode
from runnel._native import ffi, lib
from runnel.errors import ERROR_BY_STATUS, DivergedError, InvalidError, RunnelError

Backend: TypeAlias = Literal["cpu", "gpu", "auto"]
BACKENDS: tuple[Backend, ...] = ("cpu", "gpu", "auto")  # in the order of RnBackend
Result = TypeVar("Result")

OK: int = lib.RN_OK
PENDING: int = lib.RN_PENDING
WORK_LIMIT: int = lib.RN_WORK_LIMIT


@ffi.def_extern()  # type: ignore[untyped-decorator]
def write_log_line(_user: CData, line: CData) -> None:
    logging.getLogger("runnel").info("%s", decode(line))


class Handles:
    """Destroys the simulation and the context once neither the engine nor a view refers to them."""

    def __init__(self) -> None:
        self.context = ffi.new("RnContext **")
        self.sim = ffi.new("RnSim **")

    def __del__(self, lib: Any = lib) -> None:  # the module's globals may be gone at exit
        lib.rn_sim_destroy(self.sim[0])
        lib.rn_context_destroy(self.context[0])


class Engine:
    """A context is not thread-safe, so every call into it holds `lock`."""

    def __init__(
        self, backend: Backend = "cpu", threads: int = 0, lanes: int = 0, memory_limit: int = 0
    ) -> None:
        if backend not in BACKENDS:
            raise InvalidError(f'"backend" is {backend!r}, expected "cpu", "gpu" or "auto"')
        definition = ffi.new("RnContextDef *", lib.rn_context_defaults())
        definition.backend = BACKENDS.index(backend)
        definition.threads, definition.lanes = threads, lanes
        definition.memory_limit = memory_limit
        definition.logger.write = lib.write_log_line
        handles = Handles()
        if status := lib.rn_context_create(definition, handles.context):
            raise ERROR_BY_STATUS[status](
                f'"threads" is {threads} and "lanes" is {lanes}, expected 0 to '
                f"{lib.RN_MAX_THREADS} threads, and 0, 4, 8 or 16 lanes up to processor().lanes"
            )
        self.handles: Handles | None = handles
        self.context, self.sim = handles.context[0], ffi.NULL
        self.lock = threading.RLock()
        self.view_count = 0
        self.pending_requests: list[Request[Any]] = []

    def close(self) -> None:
        with self.lock:
            self.context = self.sim = ffi.NULL
            self.handles = None

    def make_error(self, status: int) -> RunnelError:
        if self.handles is None:
            return InvalidError("this simulation is closed")
        message = decode(lib.rn_last_error(self.context))
        return ERROR_BY_STATUS[status](re.sub(r"^rn_\w+: ", "", message))  # the C function's name

    def check_status(self, status: int) -> None:
        if status:
            raise self.make_error(status)

    def call(self, function: Callable[..., int], *arguments: Any) -> None:
        """Calls a C function whose first parameter is the simulation."""
        with self.lock:
            if status := function(self.sim, *arguments):
                raise self.make_error(status)

    def read_info(self) -> CData:
        info = ffi.new("RnSimInfo *")
        self.call(lib.rn_sim_info, info)
        return info

    def call_with_context(self, function: Callable[..., int], *arguments: Any) -> None:
        """Calls a C function whose first parameters are the context and the simulation."""
        self.call(lambda sim: function(self.context, sim, *arguments))

    def call_mutating(self, function: Callable[..., int], *arguments: Any) -> int:
        """As call(), for a function that changes the state. Returns OK or WORK_LIMIT."""
        with self.lock:
            if self.view_count:
                raise InvalidError("the state cannot change while a field is being viewed")
            status = function(self.sim, *arguments)
            if status and status != WORK_LIMIT:
                raise self.make_error(status)
            return status

    def call_restoring(self, function: Callable[..., int], *arguments: Any) -> None:
        """As call_mutating(), for a function that clears a divergence.

        Pending requests are resolved first, so that they still report it.
        """
        with self.lock:
            with suppress(DivergedError):
                self.resolve_requests(lib.rn_wait)
            self.call_mutating(function, *arguments)

    def submit_request(
        self,
        get_result: Callable[[], Result],
        function: Callable[..., int],
        *arguments: Any,
        keep_alive: object = None,
    ) -> "Request[Result]":
        """Calls an rn_request_ function, whose output buffer one of the other arguments owns."""
        request = Request(self, get_result, (arguments, keep_alive))
        with self.lock:
            self.pending_requests.append(request)  # first, since Ctrl-C can arrive between lines
            if status := function(self.sim, *arguments):
                self.pending_requests.pop()
                raise self.make_error(status)
            self.resolve_requests(lib.rn_poll)
        return request

    def resolve_requests(self, poll_or_wait: Callable[[CData], int]) -> None:
        """Marks the pending requests as complete or failed, unless the status is PENDING."""
        with self.lock:
            status = poll_or_wait(self.sim)
            if status == PENDING:
                return
            for request in self.pending_requests:
                request._error = self.make_error(status) if status else None
                request._is_resolved = True
            self.pending_requests.clear()
            if status:
                raise self.make_error(status)


class Request(Generic[Result]):
    """An asynchronous read of the state at the time of the request."""

    __slots__ = ("_engine", "_error", "_get_result", "_is_resolved", "_keep_alive")

    def __init__(
        self, engine: Engine, get_result: Callable[[], Result], keep_alive: object
    ) -> None:
        self._engine, self._get_result, self._keep_alive = engine, get_result, keep_alive
        self._is_resolved = False
        self._error: RunnelError | None = None

    def done(self) -> bool:
        """Returns whether result() would not block, which holds once no request is outstanding."""
        if not self._is_resolved:
            self._engine.resolve_requests(lib.rn_poll)
        return self._is_resolved

    def result(self) -> Result:
        """Returns the value, blocking until it is available."""
        if not self._is_resolved:
            self._engine.resolve_requests(lib.rn_wait)
        if self._error:
            raise self._error
        return self._get_result()
