"""Exams: fair variants, papers, proved keys, question banks and marking.

`reading` turns an exam file into a `spec`. `variants` draws its numbers, and each part becomes one
of the `kinds`, which are built from `tasks`. `writing` sends the variants through `papers`, `banks`
and `manifest` into a folder. `marking` needs only the manifest.
"""
