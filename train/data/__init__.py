"""The public data sets, and images prepared for training."""
