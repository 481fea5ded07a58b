gridfold_library(net
  SOURCES
    # The protocol between two nodes: no socket, clock or thread.
    crowd.cpp delay_meter.cpp flight.cpp frame.cpp link.cpp probe.cpp rate_meter.cpp session.cpp stream.cpp window.cpp
    # The way through a relay, likewise.
    detour.cpp relay.cpp tunnel.cpp
    # The edge.
    dialer.cpp event_loop.cpp guest.cpp keys.cpp listener.cpp lookup.cpp network.cpp remote.cpp socket.cpp
  PUBLIC gridfold_schema Threads::Threads
  PRIVATE PkgConfig::sodium gridfold_libzmq)
