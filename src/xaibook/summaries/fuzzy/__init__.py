"""The paper's protoforms: words with degrees of membership, and statements made of them.

``membership`` and ``measures`` need only numpy, so that a browser can run them.
"""
