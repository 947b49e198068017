"""Pure functions on text: decoding, matching, editing, patching and diffing."""
