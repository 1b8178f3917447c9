"""Checks for the inputs that would give a wrong verdict. Their findings have stable codes."""
