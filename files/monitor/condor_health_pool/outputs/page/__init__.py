"""The HTML report: its template, style and script, and the code that fills them."""
