"""Words, stems, matching and date phrases: one definition of each for the whole app."""
