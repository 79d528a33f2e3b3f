"""Losses and penalties: pure functions of arrays that give a value with its gradient or prox."""
