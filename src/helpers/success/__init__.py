"""What chapter 2's pages share, and its verdicts."""
