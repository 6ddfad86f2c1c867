"""The Specimens page: jobs, their specimens and each one's fields, with pooled figures."""
