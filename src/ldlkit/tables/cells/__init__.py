"""What the cells of one column mean. Each distinct value is parsed once."""
