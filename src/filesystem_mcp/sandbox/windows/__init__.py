"""Folder handles on Windows.

Win32 can't open a name relative to a folder's handle, but the NT calls beneath it can. `native` binds
them, and `entries` opens one name without following a link. `paths` and `reparse` are pure functions,
which can be imported on any system.
"""
