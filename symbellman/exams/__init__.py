"""Exams: fair variants, papers, proved keys, question banks and marking."""
