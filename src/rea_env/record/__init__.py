"""Recording an application in a real browser: by scenario, or by hand."""
