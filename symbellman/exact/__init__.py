"""Rational functions, linear solves, signs and roots. The only importer of FLINT."""
