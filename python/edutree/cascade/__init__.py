"""One cascade of layers of models, and the recipes that it follows."""
