"""Pictures of results. Each function draws on the Matplotlib figure that it is given."""
