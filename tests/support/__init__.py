"""What the tests build their inputs with."""
