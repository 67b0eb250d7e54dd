"""Builds copies of the reference with one fault each, to prove that the suite catches them."""
