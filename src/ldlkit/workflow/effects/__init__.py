"""What a step in each feature does to the predicted shares, on average over the real rows."""
