"""Methods that compare each row with landmarks."""
