"""One film's results as DICOM objects in its study. These modules need the pacs extra."""
