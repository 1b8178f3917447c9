"""Training: data sets, recipes, the loop, the axes of the study, and fine-tuning."""
