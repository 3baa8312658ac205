"""The pages and the browser client."""
