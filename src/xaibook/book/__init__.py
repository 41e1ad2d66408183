"""Building the book: execute the notebooks with papermill, stage them, render them."""
