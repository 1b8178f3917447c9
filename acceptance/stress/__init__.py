"""Changed copies of films, and what they do to a model. It is a diagnosis, never a verdict."""
