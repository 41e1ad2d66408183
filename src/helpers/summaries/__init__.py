"""What chapter 5's pages share, and its verdicts."""
