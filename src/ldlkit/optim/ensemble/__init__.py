"""Small networks in single precision, each of which leaves out one fold of the rows."""
