"""What every chapter shares: errors, the report, the table reader, statistics and widgets."""
