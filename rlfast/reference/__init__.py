"""The kernels' twins in plain Python: slow, short, and made to be read.

Nothing here calls the compiled extension.
"""
