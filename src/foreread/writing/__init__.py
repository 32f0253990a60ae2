"""From evidence to text: the writers, and the verifier that checks each of them."""
