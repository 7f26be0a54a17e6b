"""From a photo to defects: views, tiles, a model behind a protocol, and merging."""
