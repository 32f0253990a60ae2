"""What a trained model stores, and the folder that holds it."""
