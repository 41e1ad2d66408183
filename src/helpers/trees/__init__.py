"""What chapter 1's pages share, and its verdicts."""
