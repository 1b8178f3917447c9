"""The few helpers that every package needs: errors, files, text and array types."""
