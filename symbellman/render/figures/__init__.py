"""Figures. Each lays itself out once, as a scene that TikZ and SVG both draw."""
