"""Chapter 4's studies: VRAIL on Taxi."""
