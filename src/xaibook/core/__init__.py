"""What every chapter shares: errors, files, tables, statistics, data sets and widgets."""
