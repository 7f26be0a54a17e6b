"""The PDF. Python prepares its words and pictures, and Typst sets them by the templates in assets/pdf/."""
