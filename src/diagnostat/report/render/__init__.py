"""A report as a web page or a Word document."""
