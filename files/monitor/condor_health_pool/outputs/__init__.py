"""Text, the page, metrics and Nagios."""
