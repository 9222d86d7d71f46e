"""What one element radiates, and how the elements couple."""
