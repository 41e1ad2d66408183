"""What chapter 4's pages share, and its verdicts."""
