# The codec

# I3P

# Ghost

# The bootstrap server, the UDP driver and the programs
