"""Running an exported model, with no torch."""
