"""Methods that look up the nearest training rows."""
