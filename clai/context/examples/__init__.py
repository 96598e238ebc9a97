"""Examples for the built-in model, chosen or put together for each request. No model is used here."""
