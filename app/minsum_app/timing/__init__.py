"""The races of the algorithms, and the panel that shows them."""
