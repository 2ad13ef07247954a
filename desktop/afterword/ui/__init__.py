"""The tray and the window. The only package that imports Qt."""
