from tenants.models.access import ApiKey, Membership, OperatorKey, RateWindow, Role
from tenants.models.audit import AuditEvent, OwedLine
from tenants.models.base import SameTenant, TenantModel, allow_log_deletion, append_only
from tenants.models.people import EndUser, ErasureMark, LinkedId
from tenants.models.tenant import Regime, Tenant

__all__ = [
    "ApiKey",
    "AuditEvent",
    "EndUser",
    "ErasureMark",
    "LinkedId",
    "Membership",
    "OperatorKey",
    "OwedLine",
    "RateWindow",
    "Regime",
    "Role",
    "SameTenant",
    "Tenant",
    "TenantModel",
    "allow_log_deletion",
    "append_only",
]
