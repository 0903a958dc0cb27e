"""Working with boards: flashing, recording, monitoring and the self-test, over one of the transports."""
