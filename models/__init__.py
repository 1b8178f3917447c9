"""What a model is: landmarks, card, image-to-network geometry, runtimes and networks."""
