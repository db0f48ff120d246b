"""The parts that a method is combined from, besides its features."""
