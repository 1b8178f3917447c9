"""Finding and decoding radiographs, whatever their format."""
