"""The report's figures. Each draws the worst of its kind, and leaves the rest to the tables."""
