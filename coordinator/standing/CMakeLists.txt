gridfold_library(reservations
  SOURCES bookings.cpp lpt.cpp method.cpp prepartition.cpp reactive.cpp rota.cpp round_robin.cpp
  PUBLIC gridfold_schema)
