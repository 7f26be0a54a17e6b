"""All that a report says, in words and tables. The page and the PDF only lay it out, so they agree."""
