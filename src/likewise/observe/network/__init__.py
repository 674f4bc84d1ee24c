"""What servers and HTTP stand-ins share: loopback ports, and messages on a socket."""
