"""matplotlib figures: `style` holds the shared look, the other modules draw."""
