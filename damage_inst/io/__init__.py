"""Files, photos, spreadsheets and the console."""
