"""Views of a result: terminal, HTML, PDF, JSON and CSV. They arrange it and compute nothing."""
