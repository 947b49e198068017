"""Noticing that a subscribed file or folder has changed.

The OS's events only say where to look. What counts is a difference between two looks through the sandbox,
so no event about a denied name, or from beyond a link, can reach a client.
"""
