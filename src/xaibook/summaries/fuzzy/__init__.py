"""The paper's method: words with degrees of membership, and statements made of them."""
