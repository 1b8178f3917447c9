"""Tables, figures and a paragraph of methods for a journal. They name no film or patient."""
