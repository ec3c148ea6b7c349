"""Keeps an address that no admin named away from this machine and its network."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from aiohttp.abc import ResolveResult
from aiohttp.resolver import ThreadedResolver

from rumorscope.errors import InputError

# IPv6 addresses that end in an IPv4 one: mapped, compatible and translated.
WRAPPERS = [ip_network(prefix) for prefix in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if any(address in wrapper for wrapper in WRAPPERS):
            return is_public(str(IPv4Address(address.packed[-4:])))
        if address.is_site_local or address.sixtofour:
            return False
    return address.is_global and not address.is_multicast and not address.is_reserved


class PublicResolver(ThreadedResolver):
    """Refuses a name if any of its addresses is not public. The connection uses the addresses it checked."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        found = await super().resolve(host, port, family)
        if not all(is_public(address["host"]) for address in found):
            raise InputError(f"{host} is a private or loopback address, so it was not asked.")
        return found
