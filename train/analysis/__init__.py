"""From outcomes to the tables, figures and statistics of the study."""
