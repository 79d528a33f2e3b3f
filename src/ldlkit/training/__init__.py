"""What a model learns from: the target, the rows wherever they live, and their splits."""
