"""The page behind `odds serve`. The server only routes: workers read rulebooks and write the HTML."""
