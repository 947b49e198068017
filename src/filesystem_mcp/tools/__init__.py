"""The tools, one to a file, and what they share. Nothing here knows of the protocol."""
