"""What `tracker` keeps from block to block."""
