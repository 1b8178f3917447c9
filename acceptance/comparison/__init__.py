"""Paired differences: between two products, and between a retest and its baseline."""
