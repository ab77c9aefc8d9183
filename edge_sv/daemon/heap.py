"""Makes glibc reuse one attempt's memory for the next. See mallopt(3) and malloc_trim(3)."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_one_heap() -> None:
    """Left alone, glibc hands arrays back at once, and fresh pages cost a fifth of a visit."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 2**21)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2**24)
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def return_free_pages() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
