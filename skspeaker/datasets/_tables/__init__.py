"""Tables as people and spreadsheets save them. Nothing in this folder knows of speech."""
