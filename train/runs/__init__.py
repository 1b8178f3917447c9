"""The runs of the study: what each is, its images, training it once, and running many."""
