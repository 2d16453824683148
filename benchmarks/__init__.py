"""Speed, measured beside the official MCP SDKs. `benchmarks/run.sh` runs it all."""
