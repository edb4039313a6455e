"""The reference: the density that is drawn behind the chains. It is exact, computed on a grid, or
estimated from draws.
"""
