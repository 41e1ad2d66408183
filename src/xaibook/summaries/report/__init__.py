"""The summary, and its views: text, page, rows and graph. Nothing here runs a test."""
