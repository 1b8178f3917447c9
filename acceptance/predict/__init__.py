"""Placing landmarks on untraced films, and writing each film's analysis."""
