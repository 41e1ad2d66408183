"""The method of Sudars, Namatēvs and Ozols (2022), beside other rankings and repairs."""
