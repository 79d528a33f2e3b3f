"""What is chosen on held-out training rows: penalties, widths, and how sharp the shares are."""
