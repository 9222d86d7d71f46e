"""From a taper and a direction to the drive of every feed."""
