"""Finding files and text: walk the tree, rule files out cheaply, and scan the rest."""
