"""The public face: reports in; views out over HTTP, WebSocket and SSE."""
