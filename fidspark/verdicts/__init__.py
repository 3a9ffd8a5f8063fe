"""Noise bands, findings, the ranking and the gate. No Spark."""
