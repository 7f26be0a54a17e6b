"""The app in which a person goes through a survey, and learning from what they decide."""
