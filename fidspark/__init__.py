"""Audit how faithfully synthetic patient data follows the real data over time and within subgroups."""
