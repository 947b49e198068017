"""The boundary: the only code that opens a user's path.

`resolve` turns what a caller wrote into a `Location`: an absolute path with no link in it, inside
a root and allowed by the `Policy`. A `Trail` opens a location one name at a time, each beneath the handle
of the last, and never follows a link. So a folder that is swapped for a link after it was resolved makes
the call fail, and can't lead it anywhere else.
"""
