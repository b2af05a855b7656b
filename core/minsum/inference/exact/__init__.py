"""Solvers that prove their answer: elimination by products, and junction trees."""
