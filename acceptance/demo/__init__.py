"""Synthetic patients with exactly known landmarks, warped from a population average."""
