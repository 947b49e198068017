"""One hint to the C allocator, for the server and its workers."""

_LARGEST_REUSED = 4 << 20


def reuse_large_buffers() -> None:
    """Spare each file-sized buffer the page faults of fresh memory, which cost more than reading the file.

    glibc maps every large block afresh, but takes "large" to mean larger than any that it has seen freed:
    see M_MMAP_THRESHOLD in mallopt(3). Elsewhere this does nothing.
    """
    bytes(_LARGEST_REUSED)
