"""Checks for the inputs that would give a wrong verdict. Each reports findings with stable codes."""
