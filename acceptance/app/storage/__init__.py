"""A project's SQLite file. All of the app's SQL is here, in one module for each table."""
