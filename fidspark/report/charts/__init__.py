"""Charts as lists of shapes, which are laid out once and then written as SVG or as PNG."""
