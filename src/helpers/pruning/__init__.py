"""What chapter 3's pages share, and its verdicts."""
