"""What is measured: Rankcast and its peers, each on loopback."""
