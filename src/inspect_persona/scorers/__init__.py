"""Records to Inspect's scores and metrics. The arithmetic is in `measures`."""
