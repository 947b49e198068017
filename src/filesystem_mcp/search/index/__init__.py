"""An in-memory index that lets a repeated search pass over most of a big tree.

It holds, for each file, a bit set of its four-byte sequences, and a stamp of its size, times and inode.
Each search checks the stamps it relies on against the disk, and passes over only what is both unchanged
and known to lack the query's literals. Everything else is walked and scanned as if there were no index.
"""
