"""Linear scores under a link. Each method names its parts for the one `engine`."""
