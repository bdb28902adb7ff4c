"""Hand calculations, judged line by line, and the catalogue of mistakes."""
