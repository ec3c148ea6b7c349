"""Keeps an address that no admin named away from this machine and its network."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from rumorscope.errors import InputError, Unavailable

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


async def public_address(host: str) -> str:
    """Resolve the host, and refuse it if any of its addresses is not public."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Unavailable(f"No server is known by the name {host}.") from None
    addresses = [str(address[0]) for *_, address in found]
    if not all(map(is_public, addresses)):
        raise InputError(f"{host} is a private or loopback address, so it was not asked.")
    return addresses[0]
