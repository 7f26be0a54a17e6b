"""The shared vocabulary: classes, defects, and the geometry of masks."""
