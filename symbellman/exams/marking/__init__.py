"""Students' answers against a manifest. It uses neither the exam file nor the variants."""
