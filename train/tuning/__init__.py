"""Fine-tuning on a clinic's own images."""
