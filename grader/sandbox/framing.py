"""How a message is framed: two lengths, a JSON text, and the raw bytes that the text mentions."""

import struct

HEADER = struct.Struct("<II")
MAX_TREE_BYTES = 4 * 2**20
MAX_ARRAY_BYTES = 32 * 2**20


class WireError(Exception):
    """A value that can't be sent, or bytes that are no message."""


def message_size(header: bytes | bytearray) -> int:
    """The length of the whole message that starts with these bytes."""
    tree_bytes, array_bytes = HEADER.unpack_from(header)
    check_sizes(tree_bytes, array_bytes)
    size: int = HEADER.size + tree_bytes + array_bytes
    return size


def check_sizes(tree_bytes: int, array_bytes: int) -> None:
    if tree_bytes > MAX_TREE_BYTES or array_bytes > MAX_ARRAY_BYTES:
        raise WireError(
            f"is too large (the limit is {MAX_ARRAY_BYTES // 2**20} MiB of arrays "
            f"and {MAX_TREE_BYTES // 2**20} MiB of other data)"
        )
