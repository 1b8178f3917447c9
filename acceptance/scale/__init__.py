"""A film's scale: how many millimetres one of its pixels stands for."""
