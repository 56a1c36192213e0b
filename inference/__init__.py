"""Launch vLLM, and generate with it or in process through one `Engine` protocol."""
