"""What a table holds, without a prediction: groups, their traits, and the rule book."""
