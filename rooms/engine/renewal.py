"""Renews the leases of this process's drivers, all together, since each alone would cost a commit."""

import asyncio
from time import monotonic
from uuid import UUID

from meetingroom.lib.db.threads import in_database_retrying
from rooms.actions.leases import Lease, LeaseLost, record_heartbeat, renew

RENEW_SECONDS = 3

_held: dict[UUID, Lease] = {}  # by token
_renewed_at = _noted_at = 0.0


async def keep_renewing(lease: Lease) -> None:
    """Renews the lease until it is cancelled, or raises `LeaseLost`. Whichever driver wakes first renews for all."""
    global _renewed_at, _noted_at
    _held[lease.token] = lease
    try:
        while lease.token in _held:
            await asyncio.sleep(RENEW_SECONDS / 3)
            if monotonic() - _renewed_at >= RENEW_SECONDS * 0.9:
                _renewed_at, leases = monotonic(), dict(_held)
                for lost in leases.keys() - await in_database_retrying(renew, leases.values()):
                    _held.pop(lost, None)
            if lease.heard and monotonic() - _noted_at >= RENEW_SECONDS * 0.3:
                heard = [each for each in _held.values() if each.heard]
                _noted_at = monotonic()
                for each in heard:
                    each.heard = False
                await in_database_retrying(record_heartbeat, heard)
    finally:
        _held.pop(lease.token, None)
    raise LeaseLost
