"""A pattern's beams, sidelobes and beamwidths, refined off any grid."""
