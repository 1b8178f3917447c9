"""What the axes of the study share: their command line, results, figures and pages."""
