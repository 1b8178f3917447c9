"""Learning a clinic's own definitions of the landmarks, and applying them to a product."""
