"""The errors that have an HTTP status of their own."""

from tcrag_core.errors import TcragError


class ServiceError(TcragError):
    status: int


class Forbidden(ServiceError):
    """A request reaches outside what its key is bound to."""

    status = 403


class NoSuchTool(ServiceError):
    """A search names a tool that its caller does not have."""

    status = 404


class Busy(ServiceError):
    """Every place at work and in the queue is taken."""

    status = 429


class ToolFailed(ServiceError):
    """A tool raised an error, or ran out of time."""

    status = 502


class AuditFailed(ServiceError):
    """An answer's line could not be written to the audit log."""

    status = 503
