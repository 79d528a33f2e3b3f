"""From free text to numbers: its words, their n-grams, and how two texts relate."""
