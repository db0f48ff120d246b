"""What trained methods say of each corpus, and how well they do."""
