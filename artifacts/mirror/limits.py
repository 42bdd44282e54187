"""Rate-limits the mirror by address. It counts in this process, since the database may be read-only."""

from collections.abc import Callable
from functools import wraps
from ipaddress import ip_address, ip_network
from time import time
from typing import Any

from allauth.account.adapter import get_adapter
from django.conf import settings
from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import conditional_page, require_safe

from meetingroom.lib.errors import OverQuota

counts = LocMemCache("mirror", {"TIMEOUT": 120, "OPTIONS": {"MAX_ENTRIES": 100_000}})


def public_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Makes a view read-only and rate-limited. Caches must revalidate it, so that unpublishing holds at once."""

    @require_safe
    @cache_control(no_cache=True)
    @conditional_page
    @wraps(view)
    def counted(request: HttpRequest, **arguments: Any) -> HttpResponse:
        count_request(reader_of(request))
        return view(request, **arguments)

    return counted


def count_request(reader: str) -> None:
    minute, second = divmod(int(time()), 60)
    counts.add(key := f"{reader}/{minute}", 0)
    if counts.incr(key) > settings.MIRROR_RATE:
        problem = f"The limit is {settings.MIRROR_RATE} requests a minute. Try again in {60 - second} s."
        raise OverQuota(problem, retry_after=60 - second)


def reader_of(request: HttpRequest) -> str:
    """The key by which a client is rate-limited: its address, or its /64, as one IPv6 customer has a whole one."""
    address = ip_address(get_adapter().get_client_ip(request))
    if address.version == 4:
        return str(address)
    return str(address.ipv4_mapped or ip_network((address, 64), strict=False))
