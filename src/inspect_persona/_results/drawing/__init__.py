"""Charts as figures. Only this package loads matplotlib."""
