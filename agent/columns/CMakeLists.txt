gridfold_library(columns
  SOURCES calendar.cpp column.cpp table.cpp zone.cpp
  PUBLIC gridfold_schema
  PRIVATE date::date-tz)
