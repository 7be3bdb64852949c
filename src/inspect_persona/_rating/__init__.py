"""A judge reads one text and rates it, and is itself checked against known texts and people."""
