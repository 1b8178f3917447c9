"""From a product's answers and the tracings to errors, intervals and summaries."""
