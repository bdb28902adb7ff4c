"""Hand calculations, judged line by line, and the catalogue of mistakes.

Start at `checking`. Each subpackage builds on those before it: `reading`, `values`, `judging`,
`explaining`, `marking` and `reporting`. The catalogue (`drafts`, `variations`, `mistakes`) and
`answers` serve exams too.
"""
