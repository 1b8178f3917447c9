"""The PyTorch networks: the only part of `models` that needs torch."""
