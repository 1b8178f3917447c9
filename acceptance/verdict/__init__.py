"""From figures and findings to a verdict, a scope, and what to do next."""
