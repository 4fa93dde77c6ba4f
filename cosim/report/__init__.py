"""Results as people read them: tables, files, pictures and pages."""
