"""From a defect and its photo to lengths, widths, areas and suggested grades."""
