"""Questions that a computer grades: Moodle, Canvas and the practice page."""
